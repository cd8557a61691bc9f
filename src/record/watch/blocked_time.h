// Gives a thread's blocked time to the stacks at which it is seen blocked.
//
// The scheduler says how much there is: whatever part of the thread's life it spent neither on a
// CPU nor waiting for one. A sighting takes all that has built up since the last, and the rest of
// its own block once that has ended. So the weights sum to the truth at any rate of looking, and a
// long block is measured from end to end.
//
// That would hand the time of short blocks that fall between polls to the longer ones that follow.
// So while blocks are being missed, a sighting weighs the time since the previous poll instead, as
// a plain sample does, and is only nudged towards the kernel's total.
#pragma once

#include "record/watch/watched.h"

// After each reading of the thread's `times` and `usage`.
void blocked_time_poll(struct watched_process *process, struct watched_thread *thread);
// After each reading of its `details`. Writes off what a hypervisor took.
void blocked_time_review(struct watched_process *process, struct watched_thread *thread);
// Settles the last block that was seen, as the thread's `usage` has it now.
void blocked_time_end_block(struct watched_process *process, struct watched_thread *thread);
