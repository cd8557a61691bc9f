// One region's potential gain, divided among those who can do something about it.
//
// The query gives the gain of each state, and the views show it. Here that sum is only divided, in
// three steps, so that findings can promise no more of a region's losses than its potential gain:
//
// 1. What ompscope's own timing cost is set aside.
// 2. So is the most that preemption can have cost. A preempted thread keeps its team waiting, and
//    the ledger books that like any other wait.
// 3. The rest is the program's. Each state goes to the kind of loss that one remedy removes, and
//    barrier waits that are only a symptom of another loss go with that loss.
#pragma once

#include "analysis/ledger/regions.h"

enum cost_kind {
    COST_WAITING,    // At barriers and for tasks.
    COST_LOCKS,      // With the barrier waits that their queues cause.
    COST_LOCK_CALLS, // Taking and releasing locks, without any waiting.
    COST_FORKING,    // With the latency of barriers.
    COST_SCHEDULING,
    COST_TASKING,
    COST_COMBINING, // Reductions and atomics in the runtime.
    COST_KIND_COUNT
};

struct region_cost {
    const struct region *region;
    double weight;  // The run's wall time for each second of the region's.
    double threads; // The mean team size.
    double cpus;    // How many CPUs one team can have.

    // A phase is the code between two meetings of the team. Both are NAN if they were not counted.
    double tasks, phases;

    // Thread time, without preemption.
    double work_s, task_work_s;
    double held_s; // The longest total hold of any one critical section or ordered block.

    // The region's wall time.
    double shared_s; // The work and MPI time of a mean thread.
    double lost_s[COST_KIND_COUNT];
    double profiler_s;
    double machine_s; // What a CPU for each thread would save, as far as there are such CPUs.

    // The share of `lost_s` that would turn into speed. It is below 1 if the team lacks CPUs, since
    // one thread then works while another waits.
    double recoverable;
};

// `outer` is the cost of the enclosing region, or NULL. `cpus` is what the whole process may use.
// `nested_preempted_s` is the thread time that the regions nested in this one waited for a CPU.
struct region_cost region_cost_of(const struct region *region, const struct region_cost *outer,
                                  double cpus, double nested_preempted_s);

// What removing so much of the region's losses takes off the run.
static inline double gain_from(const struct region_cost *cost, double lost_s)
{
    return lost_s * cost->recoverable * cost->weight;
}

// The work of one position in the team, without preemption.
double cost_work_at(const struct region_cost *cost, size_t position);
// A state's time that the machine is not known to have caused.
double own_time_in(const struct account *account, enum thread_state state);
// The iterations or sections that one execution of a construct shares out; NAN if unknown.
double construct_pieces(const struct construct *construct, double threads);
// The construct with most of its own time in a state; NULL if none has any.
const struct construct *heaviest_construct(const struct region *region, enum thread_state state);

// Whether the region's waits are for tasks, and whether those are too small to pay their way.
bool region_runs_on_tasks(const struct region_cost *cost);
bool region_has_fine_tasks(const struct region_cost *cost);
