// Starts the agent, once in each process, from whichever caller comes first: a library's
// constructor may call a wrapper before the agent's own constructor has run.
#pragma once

#include <stdbool.h>

// False while the agent is still starting, and once it has stepped aside.
bool agent_start(void);
// The same without starting it, and false in a vfork child. Safe in a signal handler.
bool agent_runs_here(void);
// In a fork child: moves to an arena of its own. False if the agent steps aside there.
bool agent_restart_after_fork(bool wanted);
