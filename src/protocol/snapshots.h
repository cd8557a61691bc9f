// Snapshot instants: one sequence of jittered times that all threads share, from which simultaneous
// views are made. Safe in a signal handler.
//
// At level L, time is cut into strata of `period << L` ticks with one snapshot in each. That
// snapshot is one of the two that the stratum's halves have at level L - 1, so a coarser level is a
// subset of every finer one. The level rises as the run grows, which bounds both cost and size.
#pragma once

#include <stdint.h>

enum { SNAPSHOTS_MOST = 8192 };

struct snapshot_grid {
    uint64_t origin, period; // In ticks.
};

// The level of the run up to `time`, which then has at most SNAPSHOTS_MOST strata.
unsigned snapshot_level(const struct snapshot_grid *grid, uint64_t time);
uint64_t snapshot_time(const struct snapshot_grid *grid, unsigned level, uint64_t stratum);
// The first stratum whose snapshot is at or after `time`.
uint64_t snapshot_first_from(const struct snapshot_grid *grid, unsigned level, uint64_t time);
// The first stratum of the next level whose snapshot is that of `stratum` or a later one.
uint64_t snapshot_coarser(unsigned level, uint64_t stratum);
