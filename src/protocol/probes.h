// Probe instants: one sequence of jittered times that all threads share, from which simultaneous
// views are made. Safe in a signal handler.
//
// At level L, time is cut into strata of `period << L` ticks with one probe in each. That probe is
// one of the two that the stratum's halves have at level L - 1, so a coarser level is a subset of
// every finer one. The level rises as the run grows, which bounds both cost and size.
#pragma once

#include <stdint.h>

enum { PROBES_MOST = 8192 };

struct probe_grid {
    uint64_t origin, period; // In ticks.
};

// The level of the run up to `time`, which then has at most PROBES_MOST strata.
unsigned probe_level(const struct probe_grid *grid, uint64_t time);
uint64_t probe_time(const struct probe_grid *grid, unsigned level, uint64_t stratum);
// The first stratum whose probe is at or after `time`.
uint64_t probe_first_from(const struct probe_grid *grid, unsigned level, uint64_t time);
