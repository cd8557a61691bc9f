// A run's wall time, divided into serial code, each region's work and losses (region_cost.h), and
// what the machine and ompscope took. Findings, what-if forecasts and `scale` all start from this
// one division, so each second is put down to the same cause in all three. Times are those of a
// mean rank.
#pragma once

#include "analysis/advice/region_cost.h"
#include "analysis/summary.h"

struct costs {
    const struct regions *regions;
    VECTOR(struct region_cost) rows; // Of the main processes, outermost first.
    double elapsed_s;
    int threads; // The largest outermost team; 0 if there is none.
    double cpus; // How many CPUs one main process can have.

    // Time outside regions.
    double serial_s;         // The main processes' own code, without preemption.
    double serial_blocked_s; // The part of that which was blocked.
    double serial_mpi_s, serial_device_s;
    double helpers_s; // In processes without OpenMP.

    // In regions and outside them.
    double profiler_s, machine_s;
};

// `regions` are across ranks and have their details. The result borrows from them and the summary.
void costs_init(struct costs *costs, struct summary *summary, const struct regions *regions);
void costs_deinit(struct costs *costs); // Suits SCOPED.

// Why the run cannot be divided, as a sentence; NULL if it can.
const char *costs_obstacle(const struct summary *summary);

// The cost of the region that a site is in; NULL for serial code.
const struct region_cost *costs_find(const struct costs *costs, row_id site);
