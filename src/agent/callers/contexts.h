// Finds the calling context of a fork: the calls that led to it, from the innermost outward.
//
// Each region has a tree of the calls seen so far, which all threads share. A node is one call
// together with those inside it, so the last node of a walk names the whole context, and two forks
// have the same context exactly if their walks end at the same node. Each node keeps the step to
// its caller's frame, which makes a walk a few loads for each call.
//
// A walk ends after CONTEXT_MOST_OF_A_KIND calls, or before a call that it has passed already, so
// recursion adds few nodes. Once a region or the process has too many contexts, a walk ends where
// it would leave the tree. Nodes lie in the arena and are never freed. No lock is taken.
//
// In Python the native calls end at the interpreter, and Python's own calls follow them.
#pragma once

#include "agent/thread.h"
#include "unwind/quick_step.h"

// `region` is an address that only this region has, and `frame` is the function that forks.
// NULL if not even the first call can be noted.
const struct arena_context *context_find(struct agent_thread *self, const void *region,
                                         struct call_frame frame);
void contexts_reset_after_fork(void);
