// Gives a fork child an arena, a thread record and triggers of its own.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

bool fork_watch(void);
// Does the same for a way of forking that runs no fork handlers. A child that is not `recorded`
// only lets go of its parent's arena.
pid_t fork_without_handlers(pid_t (*make_child)(void *), void *argument, bool recorded);
