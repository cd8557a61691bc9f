// The part of a thread's ledger that only the agent reads.
// It links by pointer, not by arena_ref, so that it stays usable in a fork child's old arena.
#pragma once

#include "agent/callers/tail_calls.h"
#include "protocol/arena.h"

struct sample_total {
    uint64_t count, weight;
};

// Decides which of a site's calls are timed; ledger/throttle.h explains the terms.
struct timing_throttle {
    uint32_t skip;          // Calls to leave untimed before the next timed one.
    uint32_t granted;       // What `skip` started from.
    bool sees_contention;   // Its calls only go untimed when their lock looks free.
    bool interrupted;       // The next timed call does not stand in for others.
    uint8_t stand_in_state; // enum thread_state
    uint64_t stand_in;      // What each untimed call is taken to last.
    uint64_t credit;        // Grows while calls are dense.
    uint64_t last_timed;    // When the latest timed call ended.
    uint64_t timed_until;   // No call goes untimed before then.
    int64_t outside_run;    // The latest run's time outside its calls, less earlier overestimates.
    uint64_t before_bodies; // Of the call being timed, its time before the tasks that it has run.
    struct throttle_gaps {
        uint64_t in_calls, between_calls; // The recent ones that were seen.
        uint64_t unplaced;                // Not seen, and still booked at home.
    } gaps;
    struct run_split *split; // NULL until the first run.
};

// A cell: one thread's counters for one site.
struct site_counters {
    struct timing_throttle throttle;
    struct arena_site_counters shared;
    arena_ref ref;
    uint32_t generation; // Of the modules, when `address` was last known to mean `shared.code`.
    const void *address, *route; // With `label` and `scope`, its key; see cells.h.
    const char *label;
    uint64_t scope;
    struct site_counters *next_in_bucket;
    // No union: when the arena is full, a region's cell stands in for the sites inside it.
    struct region_stats *region_stats;      // Of a region.
    struct task_detail *task;               // Of a task construct,
    const struct task_construct *construct; // and the construct itself.
    struct brief_intervals {                // Outside work, and in it. No sleep can hide in them.
        uint64_t ticks, count;
    } brief[2];
    struct split *brief_splits; // Two, likewise, once a sample has fallen into a task's intervals.
    uint64_t untimed_holds;     // Of a lock: those whose estimate is not booked yet.
    // Of a loop or sections; see ledger/segments.h.
    uint64_t last_segment; // The beginning of the latest segment that lists it.
    struct site_counters *next_in_segment;
    uint64_t barrier_votes;
};

// Where time is booked.
struct charge_target {
    struct site_counters *cell;
    enum thread_state state;
};

// A thread's passage from one barrier to the next; see ledger/segments.h.
struct segment {
    uint64_t began;
    uint64_t earlier_work; // The region's own work when the segment began.
    uint64_t nested;       // Time in regions that were opened from the region's own code.
    struct site_counters *workshares; // The loops and sections that the runtime announced in it.
    volatile bool is_observed;        // A sample or a reported interval of work lies in it.
};

// What a thread has in its innermost region. An opener sets it aside while the new region runs.
struct membership {
    struct team *team;               // NULL outside any region.
    struct site_counters *region;    // Or the serial cell.
    struct site_counters *recent;    // The site last looked up in it, or the region itself.
    struct site_counters *workshare; // The loop or sections that it is in, or NULL.
    struct site_counters *before_workshare;
    struct site_counters *last_workshare; // The one that an implicit barrier would close.
    struct span_task *span_task;          // NULL unless the span is followed.
    struct segment segment;
    const struct binding *binding;
    unsigned ignored_regions; // Open ones that OMPT announced and the ledger does not follow.
    unsigned doacross_depth;  // Of the latest doacross loop that libgomp started.
};

static inline void membership_begin(struct membership *member, struct team *team,
                                    struct site_counters *region)
{
    // GCC clears the whole struct with `rep stos`, which costs more than the rest of joining a
    // team.
    member->team = team;
    member->region = member->recent = region;
    member->workshare = member->before_workshare = member->last_workshare = NULL;
    member->span_task = NULL;
    member->segment = (struct segment){0};
    member->binding = NULL;
    member->ignored_regions = member->doacross_depth = 0;
}

struct loop_schedule {
    uint64_t chunk_size; // 0 if it has none.
    uint8_t kind;        // enum schedule
    bool at_run_time;    // The loop has `schedule(runtime)`, and this is what that came to.
};

// What hooks tell the OMPT callbacks, and what one callback leaves for another.
struct ompt_notes {
    const void *from;                    // The return address of the latest hook.
    const char *label;                   // Its source position, if it had one.
    const void *outlined;                // Of a fork that the runtime has not announced yet.
    const struct arena_context *context; // Of that fork.
    bool forking;
    bool dispatching, reducing, testing_lock;
    struct loop_schedule schedule;
    const struct task_construct *creating;   // While a hook is creating its tasks.
    const struct task_construct *undeferred; // Of the one task that is announced next.
    struct site_counters *last_lock_cell;
    struct ompt_frame *frames; // Kept when the thread's record is reused.
    uint32_t frame_count, frame_capacity;
};

// A wait for a lock, or an atomic section, that begins in one call and ends in another.
struct throttled_call {
    struct site_counters *cell;        // NULL if none is open.
    struct site_counters *before_cell; // NULL if the call is not timed.
    enum thread_state before_state;
};

// A cache of the site that last took a lock untimed. An uncontended lock takes as little as 7 ns,
// less than finding its site and writing a whole record of the hold.
//
// While `from` is set, `position.held[0]` describes an untimed hold by that site, and the thread
// holds no other lock. Taking the lock again then only has to set `held_count`. Any other hold, a
// signal, and entering or leaving a region all clear `from`.
struct repeated_lock {
    const void *volatile from;
    int entry;          // Tail calls can bring several entry points the same return address.
    void (*take)(void); // The runtime's function.
};

struct thread_ledger {
    struct site_counters *cell;
    uint64_t next_snapshot;
    uint64_t own_work; // Of the running task, without the tasks inside it.
    uint64_t not_work; // Since the CPU clock was last read.
    // What the signal handler leaves for the end of the next untimed call.
    volatile struct sampled_call {
        bool pending;
        uint8_t state; // Of the call that `in_call` belongs to.
        uint64_t at;   // When a signal first interrupted the current untimed call, or 0.
        uint64_t previous_sample;
        uint64_t in_call, in_other; // Weights of samples; see split.h.
    } sampled_call;
    // What it leaves for the end of the next timed task.
    volatile struct sampled_interval {
        struct site_counters *cell; // NULL if nothing is left.
        bool works, in_other;
        uint64_t weight;
    } sampled_interval;
    struct sample_total samples; // All of the thread's so far.
    struct membership member;
    bool is_team_thread; // It is counted in the process's `team_threads`.
    struct site_counters *serial;
    struct team *opened; // The innermost team that this thread opened and has not closed.
    const struct posting *likely_posting; // Of a worker: the next one of its last team.
    struct throttled_call acquiring, atomic;
    struct charge_target before_mpi;
    struct site_counters *holders[MOST_HELD_LOCKS]; // The cells of `position.held`.
    struct repeated_lock repeated_lock;
    enum { CREATION_PLAIN, CREATION_MAY_WAIT_FIRST, CREATION_WAITS_LAST } creation;
    struct ompt_notes ompt;
    uint64_t sampled_at, preempted_at, slept_at; // When each of these was last noticed.
    uint64_t reported_at;                        // The last transition that reported an interval.
    uint64_t untimed_at;                         // When calls were last allowed to go untimed.
    struct site_counters *untimed_home;          // Of the latest ones that did.
    uint64_t longest_free_lock; // A shorter wait for the awaited lock shows that it was free.
    uint64_t switch_mark, wall_checked_ns, voluntary_switches, forced_switches;
    uint64_t suspended_checked; // The stopwatch's suspended time as of `wall_checked_ns`.
    struct tail_calls tail_calls;

    // Kept when the thread's record is reused.
    struct ledger_memory {
        struct block *first, *current;
        struct site_counters **buckets;
        uint32_t bucket_count, cell_count;
        struct team *teams;
        struct offload_notes *offload; // NULL until the thread meets a target construct.
        struct span_record *spare_span_records;
        struct span_record *_Atomic returned_span_records;
    } memory;
};
