// Everything that the recorder learns, as plain records. Each goes to the spool and to the model,
// and `recover` replays a spool into the same model.
//
// Times are ticks unless a name says otherwise. Processes are numbered from 1 in order of arrival
// (an exec begins a new one, with the same pid), and a thread is known by its process and serial.
// An arena_ref means something only within its process and thread, except that teams are shared by
// a process's threads. A record marked "upsert" replaces the earlier one with the same key. A
// thread's first record precedes all others about it, but a cell may be referred to before its
// record comes.
#pragma once

#include "protocol/arena.h"

// Comes first. Strings: command, host and job.
struct run_record {
    struct snapshot_grid snapshots; // Its origin is the start of the run.
    uint64_t ticks_per_second;      // Rough; clock records refine it.
    double started_at, quota_cpus;
    int32_t rank, rank_count, rate_hz, allowed_cpus;
    uint8_t keep_source, follow_span, debuginfod;
};

// Upsert by kind and name. Strings: name and value.
struct fact_record {
    int32_t kind; // enum fact_kind
};

// Upsert by `cpu`. The fields are those of a cpu_row.
struct cpu_record {
    int32_t cpu, core, package, numa_node;
    uint8_t allowed;
    double busy_s, steal_s;
};

// One for each of the session's events, in order. String: name.
struct event_record {
    uint64_t period;
    uint8_t precise;
};

// Two clocks read together, at the start and after each drain. Without an end record, the run is
// known up to the last of these.
struct clock_record {
    uint64_t ticks, nanoseconds;
    double throttled_s, recorder_cpu_s; // So far.
};

// For the record's process, or the whole run if that is 0. Strings: code and message.
struct warning_record {
    uint8_t unused;
};

// Upsert. Strings: command (as a shell would take it) and executable.
struct process_record {
    int32_t pid;
    uint32_t parent;       // The process that forked or was replaced by this one, or 0.
    uint64_t began, ended; // `ended` is 0 while it runs.
    uint32_t methods, event_cost, most_team_threads;
    uint32_t python_version, python_module; // As in an arena_python.
    uint64_t troubles[TROUBLE_COUNT];
    uint64_t user_ns; // By the kernel's account; 0 unless it is complete.
    uint8_t forked;
    uint8_t complete; // It ended by `exit`, `exec`, or `_exit` outside a region.
    uint8_t sampled;  // It had no agent: its states were read from its stacks.
};

// The kernel's figures for a thread, since its `began`.
struct thread_usage {
    uint64_t time; // When they were read.
    uint64_t cpu_ns, kernel_ns, queued_ns;
    int64_t voluntary_switches, forced_switches, migrations; // -1 if unknown.
};

// The shares of a thread's time that it lately spent on a CPU, and waiting for one.
struct usage_trend {
    double running, queued;
};

// A thread that died with its process cannot be asked again, so it is taken to have kept to its
// trend for the `rest_ns` between its last reading and its `end`.
void thread_usage_extrapolate(struct thread_usage *usage, struct usage_trend trend, uint64_t end,
                              double rest_ns);

// Upsert. The first announces the thread; later ones follow the cells that they agree with.
// Strings: name and affinity.
struct thread_record {
    struct arena_position position; // Time since `position.since` is in no cell yet.
    struct thread_usage usage;
    uint64_t began, ended; // `ended` is 0 while it runs, and if it ended with its process.
    uint64_t earlier_threads, vacant; // Of a lane, whose other figures cover all its threads.
    code_ref start_routine;
    uint64_t transitions, setup_ticks, sampler_ticks, lost_samples, lost_intervals;
    int32_t tid;
    arena_ref ref; // Of its arena_thread, which a later thread may take over.
    uint8_t trigger, in_team;
};

// Names the thread, as the record's `thread`, that opens this team's instances from now on. It
// precedes the samples and intervals that refer to the team.
struct team_record {
    arena_ref ref;
};

// Upsert by `ref`. String: label. `frames` is the calling context of a region.
struct site_counters_record {
    struct arena_site_counters cell;
    arena_ref ref;
};

// Upsert by `ref`.
struct region_stats_record {
    struct arena_region_stats stats;
    arena_ref ref;
};

// Upsert by owner and first bucket.
struct octave_record {
    struct arena_octave octave;
    arena_ref owner;
    uint8_t of_task; // The owner is a task's cell rather than a region's statistics.
};

// Upsert by region statistics and task.
struct span_part_record {
    code_ref task;
    uint64_t ticks;
    arena_ref stats;
};

// Upsert by cell.
struct counts_record {
    struct event_reading counts[SESSION_MOST_EVENTS];
    arena_ref cell;
};

// Upsert by `ref`. String: name. It precedes the counters that belong to it.
struct mapped_variable_record {
    struct arena_mapped_variable variable;
    arena_ref ref, cell;
};

// Upsert by `ref`.
struct device_counters_record {
    struct arena_device_counters counters;
    arena_ref ref, variable;
};

// A thread's time between two readings of the scheduler. The rest of it was blocked.
struct sched_interval_record {
    uint64_t from, to;
    uint64_t cpu_ns, queued_ns;
};

// The program has ended. Without this record the recorder was cut short.
struct end_record {
    uint64_t time;
    int32_t exit_status;
    uint8_t complete; // It ended by itself, and no signal killed it.
};

// Type, member of `struct record`, its type, and the number of its strings.
// Spools store the position in this list.
#define RECORD_TYPES(X)                                                                       \
    X(RUN, run, run_record, 3)                                                                \
    X(FACT, fact, fact_record, 2)                                                             \
    X(CPU, cpu, cpu_record, 0)                                                                \
    X(EVENT, event, event_record, 1)                                                          \
    X(CLOCK, clock, clock_record, 0)                                                          \
    X(WARNING, warning, warning_record, 2)                                                    \
    X(PROCESS, process_info, process_record, 2)                                               \
    X(MODULE, module, arena_module, 1) /* String: its path. It precedes the samples in it. */ \
    X(MARK, mark, arena_mark, 1)       /* String: its name. With process 0: the whole run. */ \
    X(PYTHON_LINE, python_line, arena_python_line, 2) /* Strings: function and file. */       \
    X(THREAD, thread_info, thread_record, 2)                                                  \
    X(TEAM, team, team_record, 0)                                                             \
    X(CELL, cell, site_counters_record, 1)                                                    \
    X(REGION_STATS, stats, region_stats_record, 0)                                            \
    X(OCTAVE, octave, octave_record, 0)                                                       \
    X(SPAN_PART, span_part, span_part_record, 0)                                              \
    X(COUNTS, counts, counts_record, 0)                                                       \
    X(SAMPLE, sample, arena_sample, 0) /* `frames` is the whole stack; ignore `*_frames`. */  \
    X(STATE_INTERVAL, interval, arena_state_interval, 0)                                      \
    X(SCHED_INTERVAL, sched, sched_interval_record, 0)                                        \
    X(END, end, end_record, 0)                                                                \
    X(MAPPED_VARIABLE, mapped, mapped_variable_record, 1)                                     \
    X(DEVICE_COUNTERS, device, device_counters_record, 0)

#define AS_ENUM(id, ...) RECORD_##id,
enum record_type { RECORD_TYPES(AS_ENUM) RECORD_TYPE_COUNT };
#undef AS_ENUM

enum { RECORD_MOST_STRINGS = 3 };

// Its type is in range, its strings are not NULL and its bools are 0 or 1. Any other value may be
// nonsense. Pointers are borrowed for the length of one call.
struct record {
    enum record_type type;
    uint32_t process, thread; // 0 where the record is about none.
    const char *strings[RECORD_MOST_STRINGS];
    const code_ref *frames; // Innermost first.
    uint32_t frame_count;   // At most STACK_MOST_FRAMES.
    union {
#define AS_MEMBER(id, member, body, strings) struct body member;
        RECORD_TYPES(AS_MEMBER)
#undef AS_MEMBER
    };
};

struct record_shape {
    uint16_t body_bytes;
    uint8_t string_count;
};

extern const struct record_shape record_shapes[RECORD_TYPE_COUNT];

// The member of the union that the record's type selects.
static inline void *record_body(const struct record *record)
{
    return (void *)&record->run;
}

// A bool in memory that the program can overwrite may hold any byte.
static inline bool untrusted_flag(const void *flag)
{
    return *(const unsigned char *)flag != 0;
}

// Makes every bool in a body that was copied from untrusted memory 0 or 1.
void record_normalize(struct record *record);
