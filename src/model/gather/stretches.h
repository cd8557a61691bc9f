// Adds up what threads did at the probe instants, and when they were off their CPUs.
#pragma once

#include "base/keyed.h"
#include "profile/profile.h"
#include "protocol/records.h"

struct model;

struct stretch {
    uint64_t from, to, off_cpu;
    row_id cell, opener;
    uint8_t state;
    bool forced; // It never blocked, so its time off the CPU was taken from it.
};

// The probes from `first` up to `end` that fell in like stretches.
struct probe_run {
    uint64_t first, end;
    row_id cell, opener;
    uint8_t state;
    uint8_t off_cpu; // Of PROBE_WHOLE.
    bool forced;
};

struct thread_timeline {
    VECTOR(struct probe_run) probes;
    // The scheduler's intervals, joined until each is long enough to be exact and few are left.
    VECTOR(struct interval_record) windows;
};

// Ticks that stretches of one cell and state spent off the CPU.
struct off_cpu_sum {
    double all, forced;
};

struct stretch_store {
    KEYED(struct off_cpu_sum) off_cpu;
    unsigned level; // Of the probes.
    size_t run_count;
};

void stretches_deinit(struct model *model);
void gather_stretch(struct model *model, row_id thread, const struct record *record);
void gather_interval(struct model *model, row_id thread, const struct record *record);
void stretches_add(struct model *model, row_id thread, struct stretch stretch);
struct off_cpu_sum stretches_off_cpu(const struct model *model, row_id cell,
                                     enum thread_state state);
// Coarsens the probes as a run of this length, and the memory that they may take, require.
void stretches_advance(struct model *model, uint64_t now);
