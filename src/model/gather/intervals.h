// Adds up what threads did at the snapshot instants, and when they were off their CPUs.
#pragma once

#include "base/keyed.h"
#include "profile/profile.h"
#include "protocol/records.h"

struct model;

struct state_interval {
    uint64_t from, to, off_cpu;
    row_id cell, opener;
    uint8_t state;
    bool forced; // It never blocked, so its time off the CPU was taken from it.
};

// The snapshots from `first` up to `end` that fell in like state intervals.
struct snapshot_run {
    uint64_t first, end;
    row_id cell, opener;
    uint8_t state;
    uint8_t off_cpu; // Of SNAPSHOT_WHOLE.
    bool forced;
};

typedef VECTOR(struct snapshot_run) snapshot_runs;

struct thread_timeline {
    snapshot_runs snapshots;
    // The scheduler's intervals, joined until each is long enough to be exact and few are left.
    VECTOR(struct sched_interval_record) sched_intervals;
};

// Ticks that intervals of one cell and state spent off the CPU.
struct off_cpu_sum {
    double all, forced;
};

struct interval_store {
    KEYED(struct off_cpu_sum) off_cpu;
    KEYED(struct off_cpu_sum) before_segment; // By a region's cell: as of its last segment's end.
    unsigned level;                           // Of the snapshots.
    size_t run_count;
};

void intervals_deinit(struct model *model);
void gather_interval(struct model *model, row_id thread, const struct record *record);
void gather_sched_interval(struct model *model, row_id thread, const struct record *record);
void intervals_add(struct model *model, row_id thread, struct state_interval interval);
struct off_cpu_sum intervals_off_cpu(const struct model *model, row_id cell,
                                     enum thread_state state);
void intervals_add_off_cpu(struct model *model, row_id cell, enum thread_state state,
                           struct off_cpu_sum amount);
void intervals_move_off_cpu(struct model *model, row_id from, row_id to, enum thread_state state,
                            struct off_cpu_sum amount);
// Runs must be added in order of time. Like neighbours are joined.
void intervals_add_run(struct model *model, row_id thread, struct snapshot_run run);
// Takes the runs that go on past snapshot `first` from the thread, so that they can be added anew.
snapshot_runs intervals_take_runs(struct model *model, row_id thread, uint64_t first);
// Coarsens the snapshots as a run of this length, and the memory that they may take, require.
void intervals_advance(struct model *model, uint64_t now);
