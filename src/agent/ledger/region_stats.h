// The statistics that an opener keeps on the instances of its regions.
#pragma once

#include "agent/ledger/histogram.h"

struct region_stats {
    struct arena_region_stats shared;
    const struct site_counters *from;
    struct region_stats *next; // Of the same region cell.
    struct octave_index durations;
    struct agent_span_part *span_parts;
    bool has_opener_stack;
};

// NULL when the arena is full.
struct region_stats *region_stats_find(struct agent_thread *self, struct site_counters *region,
                                       const struct site_counters *from);
void region_stats_add_instance(struct agent_thread *self, struct region_stats *stats,
                               uint64_t begin, uint64_t end);
void region_stats_add_span_part(struct agent_thread *self, struct region_stats *stats,
                                code_ref task, uint64_t ticks);

// A clock that runs at 1/k while k top-level instances are open. `change` is 1 at a fork and -1 at
// a join; an instance's share of the parallel time is the difference of the two readings.
uint64_t shared_clock_read(uint64_t now, int change);
void shared_clock_reset(void);
