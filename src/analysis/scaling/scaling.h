// How a program and its regions speed up over thread counts, and where the rest of the speed-up
// went.
//
// Each profile is first reduced to a `scaling_run`, which divides its wall time among the causes
// below. The run with the median time stands for its thread count. At each count, the losses by
// cause sum to the difference between the elapsed time and the ideal one.
#pragma once

#include "analysis/advice/findings.h"

// Identifier, key, title and meaning. Together they make up a run's wall time.
#define SCALING_CAUSES(X)                                                                     \
    X(SERIAL, "serial", "serial code",                                                        \
      "code outside regions, devices, and threads left out of teams")                         \
    X(IMBALANCE, "imbalance", "imbalance", "waiting at barriers and for tasks")               \
    X(LOCKS, "locks", "locks", "waiting for locks, and the barrier waits that this causes")   \
    X(OVERHEAD, "overhead", "overhead", "the OpenMP runtime, and timing its calls")           \
    X(PREEMPTION, "preemption", "preemption", "waiting for a CPU, or for a thread that does") \
    X(MPI, "mpi", "MPI", "MPI calls")                                                         \
    X(INFLATION, "inflation", "work inflation", "the same work taking more thread time")

#define AS_ENUM(id, ...) CAUSE_##id,
enum scaling_cause { SCALING_CAUSES(AS_ENUM) CAUSE_COUNT };
#undef AS_ENUM

// The run with the median time stands for its thread count. The first point is the base.
struct scaling_point {
    int threads; // Of all ranks together.
    int runs;
    bool shares_cores; // Threads outnumber the cores: SMT, or too few CPUs.
    double elapsed_s, least_s, most_s;
    double speed_up, efficiency; // Against the base.
    double lost_s[CAUSE_COUNT]; // They sum to elapsed − the base's × its threads ÷ these threads.
};

struct scaling_curve {
    struct source_location place;        // Of a region; the program's is named "[program]".
    VECTOR(struct scaling_point) points; // In order of threads.
    int best_threads;                    // The fewest that are within 2% of the fastest.
};

// A function whose CPU time in regions grows from the base to the largest count.
struct inflated_function {
    struct source_location place; // The line that grows most.
    const char *source;           // That line; "" if the profile lacks it.
    double base_s, cpu_s;
};

struct scaling {
    struct scaling_curve program;
    VECTOR(struct scaling_curve) regions;       // Outermost ones, longest first.
    VECTOR(struct inflated_function) functions; // Most growth first.
    VECTOR(const char *) verdict;               // Sentences.
    VECTOR(const char *) cautions;              // Why the runs may not be comparable.
    struct findings findings;                   // At the largest count, with work inflation.
    struct pool pool;
};

// What is kept of each profile, so that only one need be in memory at a time. Zeroed, it is empty.
struct scaling_runs {
    VECTOR(struct scaling_run) rows;
};

// Fails if the profile has no account of a parallel region.
struct error *scaling_runs_add(struct scaling_runs *runs, const struct profile *profile);
void scaling_runs_deinit(struct scaling_runs *runs); // Suits SCOPED.

// There must be a run. The result borrows from the runs.
void scaling_init(struct scaling *scaling, struct scaling_runs *runs);
void scaling_deinit(struct scaling *scaling); // Suits SCOPED.
