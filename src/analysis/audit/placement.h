// Where threads were allowed to run, where they ran, and what else ran there. Affinity masks give
// the first, the CPU of each sample the second, and the kernel's load of each CPU the third. These
// are facts about the machine, so no filter changes them.
#pragma once

#include "analysis/ledger/threads.h"

// Lists such as "0-3,8" leave out what had under 2% of the thread's samples. They may be "".
struct thread_placement {
    const char *cpus, *cores, *numa_nodes;
    int32_t main_cpu; // The one with most samples, or -1.
    double main_share;
    int numa_node_count; // Those with at least a tenth of its samples.
    const char *mates;   // The numbers of its process's busy threads whose main CPU is on its core.
};

// A run's share of its machine. Times are CPU-seconds on the CPUs that it may use.
struct machine_use {
    int cpus, cores, numa_nodes; // The hardware that the run may use.
    int host_cpus;
    double own_s;     // The time of all ranks on the host that may use any of these CPUs.
    double foreign_s; // The time of other processes. NAN if unknown, like `steal_s`.
    double steal_s;
    double foreign_share, steal_share; // Of those CPUs' time.
    int sharing_ranks;                 // The ranks that may use these CPUs, this one included.
    int sharing_threads;               // The threads in those ranks' teams.
    int sharing_cpus;                  // The CPUs that those ranks may use together.
    int32_t other_rank;                // One of them, or -1.

    int team_threads; // The most alive at once, in all the processes that ran side by side.
    int team_cpus;    // What their affinity masks allow together; 0 if unknown.
    double team_cpu_s, team_preempted_s;
    // The parts of `team_preempted_s` that ompscope may have caused: by the recorder's taking a CPU
    // when none was spare, and by the agent's setting up threads that outnumber the CPUs.
    double behind_recorder_s, behind_setup_s;
    int other_threads;     // The run's busy threads that are in no team.
    double other_demand_s; // Their time on a CPU or waiting for one.
    int shared_cores;      // Cores that ran two team threads at once.
    int idle_cores, idle_cpus;
    int roaming_threads; // Team threads that ran on several NUMA nodes.
};

struct placement {
    struct thread_placement *threads; // By thread row.
    struct machine_use *runs;         // By run row.
};

// Whether a fact bears on how threads run: the processor, or an OpenMP or BLAS setting.
bool fact_is_notable(const struct fact_row *fact);

// Covers the whole profile, whatever the filters. The result belongs to the ledger.
void placement_init(struct placement *placement, struct query *query);
