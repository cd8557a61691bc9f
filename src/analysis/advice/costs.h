// Splits a run's wall time into work, the program's own losses, and what the machine took.
//
// A preempted thread keeps its team waiting, and the ledger books that like any other wait. So a
// wait counts as the program's only beyond what preemption could explain, or as far as figures that
// preemption leaves alone prove it: unequal work, a lock's hold time, a typical instance's length.
#pragma once

#include "analysis/summary.h"

enum cost_kind {
    COST_WAITING, // At barriers and for tasks.
    COST_LOCKS,   // With the barrier waits that their queues cause.
    COST_FORKING, // With the latency of barriers.
    COST_SCHEDULING,
    COST_TASKING,
    COST_COMBINING, // Reductions and atomics in the runtime.
    COST_KIND_COUNT
};

// Wall seconds of the region unless a field says otherwise.
struct region_cost {
    const struct region *region;
    double weight;  // Turns the region's wall time into the run's.
    double threads; // The mean team size.
    double cpus;    // What one team can have.

    double work_s, cpu_work_s, task_work_s; // Thread-seconds, without preemption.
    double nested_s;                        // The part of the work that is nested regions.
    double held_s;                          // Of the critical section that is held longest.
    double tasks, phases;                   // Phases end at barriers. NAN if not counted.
    bool shares_are_fixed;                  // No thread can take over another's work.

    double shared_s; // The work and MPI time of a mean thread.
    double lost_s[COST_KIND_COUNT];
    double profiler_s, machine_s;
    double fork_cost_s; // Of the run: outside the region, in the calls that open it.
    double recoverable; // The share of the losses that the CPUs could turn into speed.
};

struct costs {
    const struct regions *regions;
    VECTOR(struct region_cost) rows; // Of the main processes, outermost first.
    double elapsed_s;
    int threads; // The largest outermost team; 0 if there is none.
    double cpus;
    double serial_s, serial_blocked_s, serial_mpi_s; // Outside regions; the first has the second.
    double helpers_s; // Outside regions too, in processes without OpenMP.
    double fork_cost_s, profiler_s, machine_s;
};

// The result borrows from the summary.
void costs_init(struct costs *costs, struct summary *summary);
void costs_deinit(struct costs *costs); // Suits SCOPED.

// Why the run cannot be split, as a sentence; NULL if it can.
const char *costs_obstacle(const struct summary *summary);

// The wall time that the region adds to the run.
double cost_spent_s(const struct region_cost *cost);
// The work of one position in the team, without preemption.
double cost_work_at(const struct region_cost *cost, size_t position);
// A state's time that the machine is not known to have caused.
double own_time_in(const struct account *account, enum thread_state state);
// The cost of the region that a site is in; NULL for serial code.
const struct region_cost *costs_find(const struct costs *costs, row_id site);
// The iterations or sections that one execution of a construct shares out; NAN if unknown.
double construct_pieces(const struct construct *construct, double threads);
