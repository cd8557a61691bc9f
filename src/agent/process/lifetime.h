// The agent's lifetime in a process and in each of its threads: starting, forking and ending.
//
// The agent starts once in each process, from whichever caller comes first, since a library's
// constructor may call a wrapper before the agent's own constructor has run. If it cannot start, it
// steps aside for good. A fork child gets an arena, a thread record and triggers of its own.
//
// A thread has a record from before it starts until it has ended. Records lie in the arena and are
// never freed: they are cleared for reuse, or go on as lanes (agent/threads/lanes.h). While
// `agent_thread` is NULL, the thread's hooks only pass their calls on.
#pragma once

#include "agent/threads/slot.h"

#include <stdbool.h>
#include <sys/types.h>

// A record for a thread that is about to start; NULL if the arena is full.
struct thread_slot *thread_reserve(const struct thread_origin *origin);
void thread_release(struct thread_slot *slot);
// On the new thread.
void thread_begin(struct thread_slot *slot);

// Turns the calling thread's hooks off and gives its record, which may be NULL; and the reverse.
struct agent_thread *thread_set_aside(void);
void thread_take_back(struct agent_thread *record);

// For every live thread, when the process is about to end.
void threads_note_last_usage(void);

// Forks by a call that runs no fork handlers, and does the agent's own handlers' work around it.
// A child that is not `recorded` only lets go of its parent's arena.
pid_t fork_without_handlers(pid_t (*make_child)(void *), void *argument, bool recorded);

// False while the agent is still starting, and once it has stepped aside.
bool agent_start(void);
// The same without starting it, and false in a vfork child. Safe in a signal handler.
bool agent_runs_here(void);
