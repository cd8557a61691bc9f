// Gives a thread's blocked time to the stacks at which polls find it blocked.
//
// The scheduler says how much there is: whatever part of the thread's life it spent neither on a
// CPU nor waiting for one. That total is shared out at each review, in three steps.
//
// 1. A block that two polls in a row have seen gets the time between them, which is certain.
// 2. Each of its two ends gets half of the gap between the polls around that end.
// 3. The blocks that only one poll has seen share the rest, in proportion to the gaps around them.
//
// A poll is less likely to catch a very short block than its length would suggest, since the
// recorder and the thread compete for CPUs and timers. Step 3 keeps that time among short blocks.
// Its price is a slight bias against a block that a review has seen only a few times: in
// simulation, up to a tenth of its own time, and under a hundredth of all blocked time.
#pragma once

#include "record/watch/watched.h"

// After each reading of the thread's `times` and `usage`.
void blocked_time_poll(struct watched_process *process, struct watched_thread *thread);
// After a poll and a reading of the thread's `details`. Sends the samples that were held back.
void blocked_time_review(struct watched_process *process, struct watched_thread *thread);
// Sends the last samples, once the thread's `usage` is final, and frees the account.
void blocked_time_close(struct watched_process *process, struct watched_thread *thread);
