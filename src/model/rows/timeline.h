// One thread's time on and off its CPU, from state intervals and the scheduler's figures together.
//
// State intervals know where time off the CPU fell, but not how much of a sleep was spent queueing
// for a CPU after it. The scheduler knows that, but only for the whole time between two readings.
#pragma once

#include "model/rows/build.h"

struct sched_interval {
    uint64_t from, to;
    double cpu, queued; // Ticks; together at most the interval's length.
};

struct timeline_builder {
    struct build *build;
    row_id thread;
    VECTOR(struct sched_interval) sched_intervals; // They cover the thread's life.
    // By cell and state: the ticks that snapshots put on queueing in state intervals that also
    // blocked.
    KEYED(double) queued;
};

void timeline_add_snapshots(struct timeline_builder *timeline);
// The rows sum to the thread's figures, and none exceeds its entry in the ledger.
void timeline_add_off_cpu(struct timeline_builder *timeline, struct index *row_index);
