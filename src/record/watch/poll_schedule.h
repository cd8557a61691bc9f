// Decides when the recorder next wakes, and for what. Times are nanoseconds since the run began.
//
// Each waking may take a CPU from the program. So rings are drained only as often as they fill, and
// polls of the threads keep to a budget: their period is their cost over a share of one CPU.
#pragma once

#include "record/watch/watched.h"

struct poll_schedule {
    uint32_t rate_hz; // Of samples; the caller sets it.
    uint64_t next_drain, next_poll, next_report;
    uint64_t last_drain;
    uint64_t poll_cost;    // The CPU time of a waking for a poll, as a running mean.
    uint64_t blocks_seen;  // Those of working threads.
    uint64_t lively_until; // A while after the last of them.
};

void poll_schedule_after_drain(struct poll_schedule *schedule, uint64_t now,
                               const struct watch_context *found);
void poll_schedule_after_poll(struct poll_schedule *schedule, uint64_t now, uint64_t cost,
                              const struct watch_context *found);
void poll_schedule_after_report(struct poll_schedule *schedule, uint64_t now);
uint64_t poll_schedule_next_waking(const struct poll_schedule *schedule);
