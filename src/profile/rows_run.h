// Rows that describe a run: its machine, processes and threads. Conventions are in profile.h.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef int32_t row_id;
enum { NO_ID = -1 };

// Bounds that reading enforces, so that such numbers may size an array.
enum {
    PROFILE_MOST_RANKS = 1 << 24,
    PROFILE_MOST_CPUS = 1 << 16,
    PROFILE_MOST_STEPS = 1 << 16, // Snapshots or time buckets of one run.
};

// One `ompscope record`. A merged profile has one for each rank.
struct run_row {
    const char *command; // As a shell would take it.
    const char *host;
    const char *job;    // The launcher's name for the job; "" without a launcher.
    int32_t rank;       // -1 without a launcher.
    int32_t rank_count; // 0 if unknown.
    double started_at;  // Seconds since 1970.
    double elapsed_s;
    int32_t exit_status; // As `record` returns it; -1 if unknown.
    bool complete;
    row_id lead_process; // The one that matters most; NO_ID only if the run has no process.
    int32_t rate_hz;
    int32_t allowed_cpus; // How many the program could use when it was launched.
    double quota_cpus;    // The cgroup's limit; NAN if it has none.
    double throttled_s;
    double recorder_cpu_s; // While the program ran.
    double bucket_s;       // The width of the samples' time buckets.
    double snapshot_s;     // Snapshot k falls between k and k + 1 times this.
};

enum fact_kind { FACT_MACHINE, FACT_ENVIRONMENT, FACT_RECORDER, FACT_KIND_COUNT };

// A recorder's fact, if the run was suspended: for how many seconds. No other time includes them.
#define FACT_SUSPENDED "suspended_s"

struct fact_row {
    row_id run;
    int32_t kind; // enum fact_kind
    const char *name, *value;
};

struct cpu_row {
    row_id run;
    int32_t cpu;                      // The kernel's number.
    int32_t core, package, numa_node; // Each distinct across the machine; -1 if unknown.
    bool allowed;
    double busy_s, steal_s; // During the run, by all processes.
};

// Those of data come first, the nearest to the core first.
enum roof_kind { ROOF_L1, ROOF_L2, ROOF_L3, ROOF_MEMORY, ROOF_ARITHMETIC, ROOF_KIND_COUNT };

// The most that a team of some size gets from one part of the machine.
struct roof_row {
    row_id run;
    int32_t kind; // enum roof_kind
    int32_t threads;
    int32_t vector_bits;   // The widest that the processor offers, which the measurement used.
    double capacity_bytes; // Of all the team's caches of that level; NAN for other kinds.
    double per_s; // The team's bytes, or operations on doubles. NAN if it was not measured.
};

// Something missing from the profile, known when it was recorded.
struct warning_row {
    row_id run, process; // The process may be NO_ID.
    const char *code;    // A stable word such as "unknown_entry_point".
    const char *message;
};

// A perf event that was sampled or counted.
struct event_row {
    const char *name;
    int64_t period; // 0 if it was counted.
    bool precise;
};

enum process_method {
    PROCESS_NO_LEDGER,
    PROCESS_INTERPOSED,
    PROCESS_OMPT,
    PROCESS_SAMPLED,
    PROCESS_METHOD_COUNT
};

// One process. An exec starts a new row with the same pid.
struct process_row {
    row_id run, parent; // The process that forked or was replaced by this one; may be NO_ID.
    int32_t pid;
    const char *command, *executable;
    const char *runtime; // "libgomp", "libomp", several joined by "+", or "".
    int32_t method;      // enum process_method
    double began_s, ended_s;
    bool complete;
    double transition_cost_s;  // The agent's own cost for one timed transition.
    int32_t most_team_threads; // Alive at once, as the agent counted them; 0 if unknown.
};

// A thread, or a lane of them.
struct thread_row {
    row_id process;
    int32_t tid;
    const char *name;
    row_id start_function; // May be NO_ID.
    bool in_team;          // It opened or joined a team.
    int32_t trigger;       // enum trigger of protocol/session.h
    double began_s, ended_s;
    // A lane stands for several threads that played one role in turn, and has the sums of their
    // figures. It is vacant from the end of one to the beginning of the next. Both are 0 otherwise.
    int64_t earlier_threads;
    double vacant_s;
    // The kernel's figures. `kernel_s` is part of `cpu_s`; the rest of the lifetime is blocked.
    double cpu_s, kernel_s, preempted_s;
    int64_t voluntary_switches, forced_switches, migrations; // -1 if unknown.
    const char *affinity; // A CPU list such as "0-3,8", as last seen; "" if unknown.
    int64_t lost_samples, lost_intervals;
    int64_t transitions; // Timed ones.
    double setup_s;      // The agent's time before and after the thread's life.
    double sampler_s;    // CPU time spent taking samples, with their signals' delivery.
    // Its lifetime less what the agent booked, which was made up for: as `other` if positive, by
    // scaling every state if negative.
    double unbooked_s;
};

// The time to which a thread's states sum.
static inline double thread_lifetime_s(const struct thread_row *thread)
{
    return thread->ended_s - thread->began_s - thread->vacant_s;
}

// Sampled CPU time of a thread on one CPU.
struct placement_row {
    row_id thread;
    int32_t cpu;
    double cpu_s;
};

// An interval that the program named, or in which collection was paused.
struct phase_row {
    row_id process;
    const char *name;
    bool paused;
    double from_s, to_s;
};
