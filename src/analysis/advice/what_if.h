// The least time that a run could take on other thread counts, or after a change.
//
// Work is taken to cost the same on any number of threads, so each speed-up is an upper bound.
#pragma once

#include "analysis/summary.h"

struct what_if_question {
    const int *thread_counts; // With a count of 0, powers of two around the recorded team.
    size_t count;
    const char *balanced;     // Regions, as --region takes them; may be NULL.
    const char *parallelized; // A function that runs outside regions; may be NULL.
};

struct what_if_point {
    int threads;
    double elapsed_s, speed_up;         // The speed-up is over one thread.
    double changed_s, changed_speed_up; // NAN unless a change was asked for.
    const char *limit;                  // What takes most of the time beyond work ÷ threads.
};

struct what_if {
    VECTOR(struct what_if_point) points; // Empty if the profile has no region.
    int recorded_threads;
};

// Any error is one of usage: a name matches nothing suitable.
struct error *what_if_init(struct what_if *what_if, struct summary *summary,
                           const struct what_if_question *question);
void what_if_deinit(struct what_if *what_if); // Suits SCOPED.
