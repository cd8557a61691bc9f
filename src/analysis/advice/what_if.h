// The least time that a run could take on more threads, or after a change.
//
// Work seldom gets cheaper on more threads, so the recorded work bounds those runs. It bounds no
// run on fewer: contention for data, bandwidth and spinning all count as work, and may then vanish.
#pragma once

#include "analysis/summary.h"

struct what_if_question {
    const int *thread_counts; // With a count of 0, the recorded team's, doubled again and again.
    size_t count;
    const char *balanced;     // Regions, as --region takes them; may be NULL.
    const char *parallelized; // A function that runs outside regions; may be NULL.
};

struct what_if_point {
    int threads;
    double elapsed_s, speed_up; // The speed-up is over the recorded run. NAN on fewer threads.
    double changed_s, changed_speed_up; // NAN unless a change was asked for.
    const char *limit;                  // What takes most of the time beyond work ÷ threads.
};

struct what_if {
    VECTOR(struct what_if_point) points; // Empty if the profile has no region.
    int recorded_threads;
    bool oversubscribed; // The run had more threads than CPUs, so that no point has figures.
};

// Any error is one of usage: a name matches nothing suitable.
struct error *what_if_init(struct what_if *what_if, struct summary *summary,
                           const struct what_if_question *question);
void what_if_deinit(struct what_if *what_if); // Suits SCOPED.
