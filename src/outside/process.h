// What the recorder keeps about a process that it samples from outside.
//
// Threads are not seen at one instant: a blocked one is seen in a round, a running one whenever its
// own trigger fires. Each estimate therefore rests on one thread's stacks alone. A region lasts as
// long as its opener is in it, and a worker waits for that time less what it spent in the body.
#pragma once

#include "outside/reading/reading.h"
#include "outside/tracing/tracer.h"
#include "stream/run_log.h"

enum { NO_REGION = -1, NO_THREAD = -1, SERIAL_CELL = 0 };

struct sampled_region {
    code_ref body, fork; // Either may be 0.
    int32_t opener;      // The last thread seen to open it.
    uint8_t team_rule;
    bool worker_seen; // In its own body.
    uint16_t highest_position;
    uint64_t elapsed, inside; // In ticks: how long it was open, and how long a worker was inside.
    VECTOR(uint64_t) elapsed_by_size;
    uint16_t largest_usual_size;
    // The time of the opener's newest stack, which serves as an instance's key.
    uint64_t instance_begin;
};

struct sampled_site_counters {
    int32_t region;      // NO_REGION outside any.
    int32_t region_cell; // Its own position if it is a region's; SERIAL_CELL outside any.
    uint16_t position, team_size;
    uint8_t site;
    code_ref call;
    const char *label;
    uint64_t time[STATE_COUNT];
    // In a region's own cell:
    uint64_t presence; // How long the region was open with this thread in this place.
    uint64_t share;    // Of an opener: the same, where k overlapping instances weigh 1/k each.
    uint64_t seen;     // The time of this cell and of those within it.
    bool changed;
};

struct sampled_target {
    int32_t cell;
    uint8_t state;
};

struct sampled_thread {
    int32_t tid;
    uint64_t began, until; // The rounds so far cover this time.
    bool announced, team_announced, ended;
    uint8_t trigger;
    struct task_times first_times, times;
    struct task_details first_details, details;
    struct sched_interval_record reported; // The sum of the intervals that have been sent.

    // From all of its stacks so far, including those that still await their round.
    bool opens, in_pool, in_runtime, in_top_level;

    struct stack_reading last; // The reading of its newest stack that has left the queue.
    uint64_t last_cpu_ns;      // Its CPU time at that stack.
    VECTOR(code_ref) blocked_frames;
    bool blocked_complete;

    // As of the last round.
    int32_t opener;              // Itself, or the thread whose pool it is in.
    int32_t region, last_region; // Of an opener.
    uint16_t position, team_size;
    float idle_waiters;

    KEYED(struct sampled_site_counters) cells;
    struct arena_state_interval interval; // The interval that has not been sent yet; may be empty.
    struct arena_sample blocked;          // The sample of blocked time that has not been sent yet.
};

// An event that waits in the queue, since a runnable thread's state is that of its next sample.
struct queued_event {
    struct trace_event event;
    struct stack_reading reading;
    code_ref *frames;
    bool yields_next;  // The thread yields its CPU when it next runs.
    bool stays_queued; // It has not run since the last round, and does not by the next.
    const struct queued_event *next_sample; // Of the same thread; NULL if none has come.
};

struct sampled_process {
    struct run_log *log;
    const struct record_options *options;
    uint32_t number;
    struct process_record record;
    struct tracer tracer;
    struct code_reader code;

    VECTOR(struct queued_event) queue;
    uint64_t until; // The time of the last round that has left the queue.
    VECTOR(struct sampled_thread) threads;
    VECTOR(int32_t) live; // The threads of that round.
    KEYED(struct sampled_region) regions;
    // A body that ends in a tail call leaves no frame, and a task does not show its region. But a
    // function that an opener is seen to run in a region marks that region in its workers' stacks
    // too.
    struct index callbacks;          // Triples of body, its caller and region.
    KEYED(int32_t) callback_regions; // For each pair, the region where it was seen last.
    int32_t first_opener;
    bool several_openers;
    bool attached;  // It was running before its first round.
    bool had_round; // The tracer has made a round.
    bool has_pool, nests, interrupted;
};

static inline bool thread_is_worker(const struct sampled_process *process,
                                    const struct sampled_thread *thread)
{
    // libgomp starts threads of their own for nested teams.
    return thread->in_pool && !thread->opens && (thread->in_top_level || !process->nests);
}

static inline struct record thread_record_of(enum record_type type,
                                             const struct sampled_process *process,
                                             const struct sampled_thread *thread)
{
    return (struct record){.type = type,
                           .process = process->number,
                           .thread = POSITION_IN(&process->threads, thread) + 1};
}

// Cells, region statistics and teams are referred to by their positions, and 0 is none.
static inline arena_ref ref_at(int32_t position)
{
    return (arena_ref)(position + 1);
}
