// Runs the user's own OMPT tool beside the agent. A runtime takes one tool, and the agent comes
// first, so the agent starts the tool that the runtime would have found and relays events to both.
//
// The user's tool keeps the runtime's `ompt_data` words, so that the inquiry functions serve it as
// in a plain run. The agent's callbacks get words of their own. Nothing here is used, and no event
// costs more, unless there is such a tool.
#pragma once

#include "agent/ompt/interface.h"

#include <stdbool.h>

// Searches as the runtime does. NULL if there is no tool, or each declines. `runtime_code` is any
// address in the runtime.
struct ompt_tool *user_tool_start(unsigned version, const char *runtime_version,
                                  const void *runtime_code);

// Initializes the tool, and tells whether it stays. Only one tool can be joined in a process.
bool user_tool_join(struct ompt_tool *tool, ompt_lookup *lookup, int initial_device);
// From then on, the agent sets its callbacks with this in place of ompt_set_callback.
int user_tool_share_callback(int event, ompt_function *callback);
