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
    unsigned new_blocks;    // How many working threads had blocked anew.
    bool openmp_running;    // Some process has a ledger.
};

enum sighting_kind {
    SIGHTING_OF_END,         // The first or last of a block that several polls have seen.
    SIGHTING_OF_SHORT_BLOCK, // The only one of its block.
};

// A poll's finding that a thread is blocked.
struct sighting {
    struct arena_sample sample;
    VECTOR(code_ref) frames;
    enum sighting_kind kind;
    bool paused;
};

// The state of blocked_time.h for one thread.
struct blocked_account {
    int64_t settled_ns; // Of the time that the scheduler does not explain: sent, or written off.
    uint64_t polled_at;
    VECTOR(struct sighting) held; // Their weights are settled at the next review.

    // The block that the last poll found, unless `polls_in_block` is 0.
    struct sighting latest;
    uint64_t polls_in_block, gap_before_block_ns;
    uint64_t slices; // The thread's count, which stays the same until it runs again.

    // As of the last review.
    uint64_t reviewed_at;
    int64_t reviewed_ns, reviewed_switches;
    bool was_awake;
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
    uint64_t reviewed_slices; // Its count when its details were last due.
    double cpu_share;         // Of the time for which it was lately runnable.
    uint64_t sampled_ns;      // The CPU time that its samples stand for.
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

    arena_ref threads_seen, modules_seen, marks_seen,
        python_lines_seen; // The lists' heads, as last read.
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
