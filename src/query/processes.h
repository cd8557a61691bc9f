// How the processes of each recorded command make up its wall time, and which threads count.
//
// A main process is one that opened a parallel region, or else the run's lead. The others, such as
// shells, launchers and serial tools, are helpers. An instant belongs to the main processes that
// are alive and not waiting for a child. If there are none, it belongs to one helper.
//
// Everything here is about the whole run. Only the members that say so depend on the filter.
#pragma once

#include "query/filter.h"

struct process_role {
    bool is_main;
    bool is_measured;    // It has a ledger that saw whatever OpenMP it ran.
    row_id serial_site;  // May be NO_ID.
    int threads;         // The most team threads alive at once.
    int kept_threads;    // The same among those that pass the filter.
    double running_s;    // Thread-seconds on a CPU or waiting for one.
    double useful_share; // The share of that which counts as useful work; 1 for a main process.

    // Of a main process.
    double weight;        // Turns its wall time into the run's: 1 unless others ran beside it.
    double waiting_s;     // Spent waiting for its children.
    double waiting_share; // That, as a share of its blocked time outside regions.

    // Of a helper.
    double apart_s; // The part of its life that belongs to no main process.
};

struct run_span {
    double began_s, ended_s; // Of its first and last process.
    int main_processes;
    int side_by_side, side_by_side_threads; // The most that were inside regions at once.
    int kept_threads; // The size of the command's team, among the threads that pass the filter.
};

enum turn_kind {
    TURN_MAIN,    // The run's time is this main process's, shared with `sharers` in all.
    TURN_HELPER,  // It is this helper's. While no process is alive, it is booked to the lead.
    TURN_WAITING, // This main process waits for a child, and the time is someone else's.
};

// A run's turns that are not TURN_WAITING cover its wall time exactly.
struct turn {
    row_id process;
    enum turn_kind kind;
    int sharers;
    double from_s, to_s;
};

struct processes {
    struct run_span *runs;      // By run row.
    struct process_role *roles; // By process row.
    VECTOR(struct turn) turns;
    bool *in_team; // By thread row: it counts in efficiency, unless the filter leaves it out.

    // By site row.
    row_id *first_sites; // The same construct, in the first process and context that reached it.
    row_id *enclosing_regions; // Of a nested region: the region that it was opened in. Else NO_ID.
    // Of an outermost region: its mean weight, where k processes that are inside regions at once
    // weigh 1/k each.
    double *region_weights;

    struct pool pool;
};

void processes_init(struct processes *processes, const struct filter *filter);
void processes_deinit(struct processes *processes); // Suits SCOPED.

// Whether the thread passes the filter and its work counts for the command: it is in a team, or it
// is any thread of a helper.
bool processes_take_part(const struct processes *processes, const struct filter *filter,
                         row_id thread);
