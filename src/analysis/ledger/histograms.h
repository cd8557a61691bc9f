// Elapsed time by the number of threads that were working, from the snapshots.
#pragma once

#include "analysis/ledger/timing.h"

enum band { BAND_IDLE, BAND_POOR, BAND_OK, BAND_IDEAL, BAND_OVER, BAND_COUNT };

extern const char *const band_names[BAND_COUNT];

// Zeroed members take their defaults: the CPUs that the program may use, 50% and 85%.
struct bands {
    double target;
    double poor_to, ok_to; // Shares of the target.
};

struct histogram {
    VECTOR(double) time_s; // By number of threads; the mean over ranks.
    double band_s[BAND_COUNT];
    double mean;
};

// Both have the same length, which is 0 if the profile has no snapshots.
struct histograms {
    struct histogram cpu_usage;   // Threads in `work` and on a CPU.
    struct histogram concurrency; // Threads in `work`, on a CPU or preempted.
    struct bands bands;
    double elapsed_s;
    bool differ; // By enough to be worth explaining.
};

void histograms_init(struct histograms *histograms, struct query *query,
                     const struct timing *timing, struct bands bands);
void histograms_deinit(struct histograms *histograms); // Suits SCOPED.

// The time of a bar or a band, as a share of the time that the histograms cover.
double histograms_share(const struct histograms *histograms, double time_s);
enum band band_of(struct bands bands, size_t threads);
// What the affinity mask and the cgroup's quota leave the run.
double usable_cpus(const struct run_row *run);
