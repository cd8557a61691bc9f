// One thread's time on and off its CPU, from stretches and the scheduler's figures together.
//
// Stretches know where time off the CPU fell, but not how much of a sleep was spent queueing for a
// CPU after it. The scheduler knows that, but only for whole windows of time.
#pragma once

#include "model/rows/build.h"

struct window {
    uint64_t from, to;
    double cpu, queued; // Ticks; together at most the window's length.
};

struct timeline_builder {
    struct build *build;
    row_id thread;
    VECTOR(struct window) windows; // They cover the thread's life.
    // By cell and state: the ticks that probes put on queueing in stretches that also blocked.
    KEYED(double) queued;
};

void timeline_add_probes(struct timeline_builder *timeline);
// The rows sum to the thread's figures, and none exceeds its entry in the ledger.
void timeline_add_off_cpu(struct timeline_builder *timeline, struct index *row_index);
