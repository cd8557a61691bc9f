// The statistics that an opener keeps on the instances of its regions.
#pragma once

#include "agent/ledger/histogram.h"

struct opening {
    struct arena_opening shared;
    const struct site_counters *from;
    struct opening *next; // Of the same region cell.
    struct octave_index durations;
    struct agent_span_part *span_parts;
};

// NULL when the arena is full.
struct opening *opening_find(struct agent_thread *self, struct site_counters *region,
                             const struct site_counters *from);
void opening_add_instance(struct agent_thread *self, struct opening *opening, uint64_t begin,
                          uint64_t end);
void opening_add_span_part(struct agent_thread *self, struct opening *opening, code_ref task,
                           uint64_t ticks);

// A clock that runs at 1/k while k top-level instances are open. `change` is 1 at a fork and -1 at
// a join; an instance's share of the parallel time is the difference of the two readings.
uint64_t shared_clock_read(uint64_t now, int change);
void shared_clock_reset(void);
