// One profile, reduced to what comparing thread counts needs: the wall time of the run and of each
// outermost region by cause, its hot lines, and its findings. The causes always sum to the elapsed
// time. A run copies all that it keeps into its pool, so that its profile can be freed.
#pragma once

#include "analysis/scaling/scaling.h"
#include "profile/work_parts.h"

// Wall time by cause. CAUSE_INFLATION holds all the work, shared among the threads.
struct scaling_times {
    double elapsed_s;
    double part_s[CAUSE_COUNT];
};

struct run_region {
    struct source_location place;
    const char *source;
    struct scaling_times times;
    // Shares of its work: in each part, and in loops that memory or a cache limits.
    double part_shares[WORK_PART_COUNT], memory_share;
};

// CPU time in the program's own code at one line of one region, summed over threads and ranks.
struct run_line {
    struct source_location place;
    const char *source;
    const char *region; // The name of its place.
    double cpu_s;
};

struct scaling_run {
    int threads, cores, cpus; // Of all ranks together.
    const char *command, *processor;
    double period_s; // Of its samples.
    bool complete;
    struct scaling_times times;
    VECTOR(struct run_region) regions;
    VECTOR(struct run_line) lines;
    struct findings findings;
    struct pool pool;
};

// NULL if the run never opened it.
const struct run_region *scaling_run_find(const struct scaling_run *run, const char *region);
