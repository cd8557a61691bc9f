// The tables of rows_run.h.
#include "profile/schema/describe.h"
#include "protocol/session.h"

// clang-format off
#define ROW struct run_row
DESCRIBE(runs, "One `ompscope record`; a merged profile has one for each rank.",
    PLAIN(command, "as a shell would take it"),
    PLAIN(host, "the machine's name"),
    PLAIN(job, "the launcher's name for the job; empty without a launcher"),
    RANGE(rank, -1, PROFILE_MOST_RANKS - 1, "-1 without a launcher"),
    RANGE(rank_count, 0, PROFILE_MOST_RANKS, "of the whole job; 0 if unknown"),
    PLAIN(started_at, "seconds since 1970; all other instants of the run count from here"),
    PLAIN(elapsed_s, "wall time"),
    SIGNED(exit_status, "as `record` returned it; -1 if unknown"),
    PLAIN(complete, "0 if the program or the recorder was cut short"),
    OPTIONAL(lead_process, processes, "the one that matters most; NULL only if there is none"),
    PLAIN(rate_hz, "samples asked for in each second of a thread's CPU time, at first"),
    RANGE(allowed_cpus, 0, PROFILE_MOST_CPUS, "how many the program could use at its launch"),
    PLAIN(quota_cpus, "the cgroup's limit; NULL if it has none"),
    PLAIN(throttled_s, "time for which that limit stopped the cgroup"),
    PLAIN(recorder_cpu_s, "the recorder's own CPU time while the program ran"),
    PLAIN(bucket_s, "the width of the samples' time buckets"),
    PLAIN(snapshot_s, "snapshot k falls between k and k + 1 times this"));
#undef ROW

#define ROW struct fact_row
DESCRIBE(facts, "The machine, the environment's settings and the recorder's options.",
    REFERENCE(run, runs, ""),
    ONE_OF(kind, FACT_KIND_COUNT, fact_kind),
    PLAIN(name, ""),
    PLAIN(value, ""));
#undef ROW

#define ROW struct cpu_row
DESCRIBE(cpus, "The machine's hardware threads.",
    REFERENCE(run, runs, ""),
    RANGE(cpu, 0, PROFILE_MOST_CPUS - 1, "the kernel's number"),
    SIGNED(core, "distinct across the machine; -1 if unknown"),
    SIGNED(package, "-1 if unknown"),
    SIGNED(numa_node, "-1 if unknown"),
    PLAIN(allowed, "1 if the program could use it at its launch"),
    PLAIN(busy_s, "during the run, by all processes"),
    PLAIN(steal_s, "taken by a hypervisor during the run"));
#undef ROW

#define ROW struct roof_row
DESCRIBE(roofs, "The most that a team gets from the machine, measured after the program ended.",
    REFERENCE(run, runs, ""),
    ONE_OF(kind, ROOF_KIND_COUNT, roof_kind),
    RANGE(threads, 1, PROFILE_MOST_CPUS, "the size of the team"),
    PLAIN(vector_bits, "the widest that the processor offers"),
    PLAIN(capacity_bytes, "of all the team's caches of that level"),
    PLAIN(per_s, "the team's bytes, or operations on doubles; NULL if not measured"));
#undef ROW

#define ROW struct warning_row
DESCRIBE(warnings, "What was known to be missing when the profile was made.",
    REFERENCE(run, runs, ""),
    OPTIONAL(process, processes, "NULL if it concerns the whole run"),
    PLAIN(code, "a stable word"),
    PLAIN(message, ""));
#undef ROW

#define ROW struct event_row
DESCRIBE_SHARED(events, 3, "Perf events that were sampled or counted.",
    PLAIN(name, ""),
    PLAIN(period, "the least occurrences for each sample; 0 if it was counted"),
    PLAIN(precise, "1 if the hardware names the very instruction"));
#undef ROW

#define ROW struct process_row
DESCRIBE(processes, "Processes. An exec starts a new row with the same pid.",
    REFERENCE(run, runs, ""),
    OPTIONAL(parent, processes, "the process that forked this one or was replaced by it"),
    SIGNED(pid, ""),
    PLAIN(command, "as a shell would take it"),
    PLAIN(executable, "its path"),
    PLAIN(runtime, "OpenMP runtimes, joined by +"),
    ONE_OF(method, PROCESS_METHOD_COUNT, method),
    PLAIN(began_s, "instant"),
    PLAIN(ended_s, "instant"),
    PLAIN(complete, "0 if it was cut short"),
    PLAIN(transition_cost_s, "the agent's own cost for one timed change of state"),
    PLAIN(most_team_threads, "the most that were alive at once; 0 if unknown"));
#undef ROW

#define ROW struct thread_row
DESCRIBE(threads, "Threads and lanes. A thread is on a CPU, preempted or else blocked.",
    REFERENCE(process, processes, ""),
    SIGNED(tid, ""),
    PLAIN(name, ""),
    OPTIONAL(start_function, functions, ""),
    PLAIN(in_team, "1 if it opened or joined a team"),
    ONE_OF(trigger, TRIGGER_TIMER + 1, trigger),
    PLAIN(began_s, "instant"),
    PLAIN(ended_s, "instant"),
    PLAIN(earlier_threads, "of a lane, which threads had in turn: how many came before the last"),
    PLAIN(vacant_s, "of a lane: the time between its threads, which is no part of its lifetime"),
    PLAIN(cpu_s, "on a CPU, by the kernel's clock"),
    PLAIN(kernel_s, "the part of cpu_s in system calls and page faults"),
    PLAIN(preempted_s, "runnable but waiting for a CPU, by the kernel's clock"),
    SIGNED(voluntary_switches, "-1 if unknown"),
    SIGNED(forced_switches, "-1 if unknown"),
    SIGNED(migrations, "-1 if unknown"),
    PLAIN(affinity, "a CPU list such as 0-3,8, as last seen; empty if unknown"),
    PLAIN(lost_samples, "taken, but dropped for lack of room"),
    PLAIN(lost_intervals, "records behind snapshots and off-CPU time, likewise"),
    PLAIN(transitions, "timed changes of state"),
    PLAIN(setup_s, "the agent's time before each thread began and after it ended"),
    PLAIN(sampler_s, "CPU time spent taking samples"),
    PLAIN(unbooked_s, "lifetime less what the agent booked; the ledger's rows make up for it"));
#undef ROW

#define ROW struct placement_row
DESCRIBE(placements, "Where each thread's samples were taken.",
    REFERENCE(thread, threads, ""),
    RANGE(cpu, 0, PROFILE_MOST_CPUS - 1, "the kernel's number"),
    PLAIN(cpu_s, "sampled CPU time"));
#undef ROW

#define ROW struct phase_row
DESCRIBE(phases, "Intervals that the program named, or in which collection was paused.",
    REFERENCE(process, processes, ""),
    PLAIN(name, ""),
    PLAIN(paused, "1 if no samples were taken"),
    PLAIN(from_s, "instant"),
    PLAIN(to_s, "instant"));
// clang-format on
