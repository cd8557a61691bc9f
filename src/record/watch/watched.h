// What the recorder keeps for each process and thread while it runs.
#pragma once

#include "host/clock.h"
#include "host/task_files.h"
#include "record/watch/changes.h"
#include "stream/stream.h"

// What the processes have in common, and what one pass over them all found.
struct watch_context {
    struct stream *stream;
    struct run_clock *clock;
    bool paused;
    double fullest_ring;    // As a share of its size.
    unsigned threads_ended; // Their records wait for the recorder before they can be used again.
    bool work_blocked;      // A working thread had blocked anew.
    bool work_asleep;       // A working thread was blocked, anew or still.
    int spare_cpus;         // The CPUs allowed, less the threads that could run.
    bool openmp_running;    // Some process has a ledger.
};

// Shares a thread's blocked time among the stacks at which it was seen blocked.
struct blocked_account {
    int64_t settled_ns; // Of the time that the scheduler does not explain: sent, or written off.
    struct arena_sample sample; // The last sighting.
    VECTOR(code_ref) frames;
    uint64_t slices;    // The thread's count then.
    uint64_t polled_at; // When the thread was last looked at, whatever was found.
    int polls_in_block, polls_since_block;
    int misses;                // A score of how often blocks have lately passed unseen.
    bool stands_in;            // That sighting counts for such blocks too.
    int polls_left;            // Until the end of that sighting's block is settled.
    int64_t block_end_ns;      // The least unexplained time seen since that block ended.
    int64_t reviewed_ns;       // Unexplained time at the last review,
    int64_t reviewed_switches; // and the voluntary switches then; -1 if it has been blocked since.
};

struct watched_thread {
    struct arena_thread *shared;
    uint32_t serial; // 0 while the record holds no thread.
    uint64_t began;
    struct arena_usage first_usage; // Of a lane: its latest thread's, as are `files` and `times`.
    struct arena_lane lane;
    uint64_t vacant_since; // 0 while a thread has the record.
    bool has_ended;        // As seen before its rings were last drained.

    VECTOR(code_ref) last_stack; // Of the ring's previous record, outermost first.
    struct sent_digests changes;

    struct task_files files;
    struct task_times times;
    struct task_details details;
    struct thread_usage usage, reported_usage;
    double cpu_share;    // Of the time for which it was lately runnable.
    uint64_t sampled_ns; // The CPU time that its samples stand for.
    struct blocked_account blocked;
};

struct watched_process {
    struct watch_context *context;
    uint32_t number;
    struct arena arena;
    struct arena_process *shared;
    struct process_record record;
    char *command, *executable;
    bool typed; // It runs the command that the user gave to the recorder.

    arena_ref threads_seen, modules_seen, marks_seen; // The lists' heads, as last read.
    VECTOR(struct watched_thread *) threads;
    uint32_t newest_serial; // Of the threads that have been announced.
    uint64_t last_thread_end;
    bool end_announced; // The agent saw the end coming, and read each thread's clocks.
    struct sent_digests
        changes; // Of the process's own record, its thread list, and its teams' openers.

    struct remote_process *remote;
    uint32_t own_modules; // Those that only the recorder has come across.
    bool stacks_forbidden;
};

static inline struct record record_about(enum record_type type,
                                         const struct watched_process *process,
                                         const struct watched_thread *thread)
{
    return (struct record){.type = type, .process = process->number, .thread = thread->serial};
}
