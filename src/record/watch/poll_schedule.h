// Decides when the recorder next wakes, and for what. Each waking may take a CPU from the program,
// so it is as rare as the data allows. Times are nanoseconds since the run began.
#pragma once

#include "record/watch/watched.h"

struct poll_schedule {
    uint64_t next_drain, next_poll, next_report;
    uint64_t last_drain;
    uint64_t last_block; // When a working thread was last seen to block anew; 0 if never.
    uint64_t poll_cost;  // CPU time of a recent waking for a poll.
    uint64_t blocks_seen;
    double asleep_share; // Of recent polls, those that found a working thread blocked.
};

void poll_schedule_after_drain(struct poll_schedule *schedule, uint64_t now,
                               const struct watch_context *found);
void poll_schedule_after_poll(struct poll_schedule *schedule, uint64_t now, uint64_t cost,
                              const struct watch_context *found);
void poll_schedule_after_report(struct poll_schedule *schedule, uint64_t now);
uint64_t poll_schedule_next_waking(const struct poll_schedule *schedule);
