// How the processes of each recorded command make up its wall time.
//
// A main process is one that opened a parallel region, or else the run's lead. The others, such as
// shells, launchers and serial tools, are helpers. An instant belongs to the main processes that
// are alive and not waiting for a child. If there are none, it belongs to one helper.
#pragma once

#include "analysis/filter.h"

// Times cover what lies between --from and --to. No other filter changes anything here.
struct process_role {
    bool is_main;
    int threads;      // The most team threads alive at once, in the whole run.
    double running_s; // Thread-seconds on a CPU or waiting for one, in the whole run.
    double own_s;     // Its wall time. Main processes that run side by side divide theirs.

    // Of a main process.
    double weight;        // Turns its wall time into the run's: 1 unless others ran beside it.
    double waiting_s;     // Spent waiting for its children.
    double waiting_share; // That, as a share of its blocked time outside regions.

    // Of a helper.
    double apart_s; // The part of its life that belongs to no main process.
};

struct run_span {
    double began_s, ended_s; // Of its first and last process.
    double elapsed_s;
    double helpers_s; // The part that belongs to no main process.
    int main_processes;
    // The most that were inside regions at once, in the whole run.
    int side_by_side, side_by_side_threads;
};

struct process_tree {
    struct run_span *runs;          // By run row.
    struct process_role *processes; // By process row.
    bool *in_team;                  // By thread row: it counts in efficiency, unless filtered.
    // By site row: the same construct in the first process of the run that reached it.
    row_id *first_sites;
    // By an outermost region's site row: its mean weight, where k processes that are inside regions
    // at once weigh 1/k each.
    double *region_weights;
};

// The result belongs to the pool.
void process_tree_init(struct process_tree *tree, const struct filter *filter, struct pool *pool);

// The most chosen threads of each process that were alive at once, between the filter's --from and
// --to unless it is NULL. The caller frees the result.
int *most_threads_by_process(const struct profile *profile, const bool *chosen,
                             const struct filter *filter);
