// Gives a fork child an arena, a thread record and triggers of its own.
//
// The arena is shared memory, so a child would go on writing to its parent's records. The forking
// thread therefore turns its hooks off and copies the arena first. The child maps that copy in
// place of the original, and then joins the session as a new process.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

bool fork_watch(void);
// Does the same for a way of forking that runs no fork handlers. A child that is not `recorded`
// only lets go of its parent's arena.
pid_t fork_without_handlers(pid_t (*make_child)(void *), void *argument, bool recorded);
