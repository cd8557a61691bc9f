#include "record/watch/threads.h"

#include "base/memory.h"
#include "record/watch/arena_reading.h"
#include "record/watch/blocked_time.h"
#include "record/watch/counters.h"
#include "record/watch/references.h"
#include "record/watch/rings.h"
#include "record/watch/usage.h"

#include <string.h>

enum { REVIEW_PERIOD_NS = 400000000 };

// Loops over the records that hold a thread.
#define EACH_THREAD(thread, process)         \
    VECTOR_EACH (slot_, &(process)->threads) \
        for (struct watched_thread *thread = *slot_; thread && thread->serial; thread = NULL)

static void send_thread(struct watched_process *process, struct watched_thread *thread,
                        uint64_t ended)
{
    const struct arena_thread *shared = thread->shared;
    struct record record = record_about(RECORD_THREAD, process, thread);
    record.thread_info = (struct thread_record){.usage = thread->usage,
                                                .began = thread->began,
                                                .ended = ended,
                                                .earlier_threads = thread->lane.earlier_threads,
                                                .vacant = thread->lane.vacant,
                                                .setup_ticks = shared->setup_ticks,
                                                .start_routine = shared->start_routine,
                                                .transitions = shared->transitions,
                                                .sampler_ticks = shared->sampler_ticks,
                                                .lost_samples = shared->samples.dropped,
                                                .lost_intervals = shared->intervals.dropped,
                                                .tid = thread->files.tid,
                                                .ref = arena_ref_of(&process->arena, shared),
                                                .trigger = shared->trigger,
                                                .in_team = untrusted_flag(&shared->in_team)};
    memcpy(&record.thread_info.position, &shared->position, sizeof shared->position);
    record_normalize(&record);
    char last_name[sizeof shared->name + 1] = "";
    memcpy(last_name, shared->name, sizeof shared->name);
    bool agent_knows_best = !thread->times.name[0] || (ended && last_name[0]);
    record.strings[0] = agent_knows_best ? last_name : thread->times.name;
    record.strings[1] = thread->details.affinity;
    stream_emit(process->context->stream, &record);
}

static void begin_thread(struct watched_process *process, struct watched_thread *thread)
{
    const struct arena_thread *shared = thread->shared;
    thread->serial = GREATER(shared->serial, 1);
    thread->began = shared->began;
    atomic_thread_fence(memory_order_acquire);
    if (shared->lane.earlier_threads > 0)
        thread->began = shared->lane.began;
    if (untrusted_flag(&shared->first_usage.known))
        memcpy(&thread->first_usage, &shared->first_usage, sizeof shared->first_usage);
    task_files_init(&thread->files, process->record.pid, shared->tid);
    thread->details = TASK_DETAILS_UNKNOWN;
    thread->usage = (struct thread_usage){thread->began, 0, 0, 0, -1, -1, -1};
    thread->reported_usage = thread->usage;
    thread->cpu_share = 1;
    if (usage_follow_lane(process, thread) && !thread->has_ended)
        usage_read_details(thread);
    process->newest_serial = GREATER(process->newest_serial, thread->serial);
    send_thread(process, thread, 0);
}

static void report_thread(struct watched_process *process, struct watched_thread *thread,
                          uint64_t ended)
{
    usage_report_sched_interval(process, thread);
    counters_report(process, thread);
    references_report_team(process, thread->shared->position.instance.team);
    send_thread(process, thread, ended);
}

static void end_thread(struct watched_process *process, struct watched_thread *thread)
{
    usage_follow_lane(process, thread);
    uint64_t ended = thread->has_ended ? thread->shared->ended : thread->vacant_since;
    usage_close(process, thread, ended ? ended : process->record.ended,
                ended || process->end_announced);
    blocked_time_close(process, thread);
    report_thread(process, thread, ended);
    process->last_thread_end = GREATER(process->last_thread_end, ended);
    task_files_deinit(&thread->files);
    changes_deinit(&thread->changes);
    vector_deinit(&thread->last_stack);
    *thread = (struct watched_thread){.shared = thread->shared};
}

static void find_new_records(struct watched_process *process)
{
    arena_ref head = process->shared->threads;
    SCOPED(vector_deinit) VECTOR(struct arena_thread *) fresh = {0};
    ARENA_EACH (struct arena_thread, shared, &process->arena, head, process->threads_seen) {
        // An overwritten list may lead back to records that are known.
        if (changes_note(&process->changes, arena_ref_of(&process->arena, shared), NULL, 0))
            VECTOR_PUSH(&fresh, shared);
    }
    process->threads_seen = head;
    while (fresh.count > 0) {
        struct watched_thread *thread = memory_zeroed(1, sizeof *thread);
        thread->shared = fresh.items[--fresh.count];
        VECTOR_PUSH(&process->threads, thread);
    }
}

// All threads together, since a worker's samples and its opener's refer to each other.
static void drain_rings(struct watched_process *process)
{
    references_report_modules(process);
    EACH_THREAD (thread, process)
        rings_drain(process, thread);
}

void threads_drain(struct watched_process *process)
{
    find_new_records(process);
    VECTOR_EACH (slot, &process->threads) {
        uint32_t use = (*slot)->shared->use;
        (*slot)->has_ended = use == THREAD_ENDED;
        if (!(*slot)->serial && (use == THREAD_LIVE || use == THREAD_ENDED || use == THREAD_VACANT))
            begin_thread(process, *slot);
    }
    // The recorder wakes with cold caches, so records are far cheaper in large batches.
    bool due = false;
    EACH_THREAD (thread, process) {
        double fill = rings_fill(thread);
        process->context->fullest_ring = GREATER(process->context->fullest_ring, fill);
        due |= thread->has_ended || fill > 1.0 / 8;
    }
    if (due)
        drain_rings(process);
    EACH_THREAD (thread, process) {
        if (!thread->has_ended)
            continue;
        end_thread(process, thread);
        thread->shared->use = THREAD_FREE;
        process->context->threads_ended++;
    }
}

// The details cost several times as much as a poll, so they are read rarely, and only of a thread
// that has run. A young thread's are read sooner, since it is about to be bound, and may soon end.
static void review_if_due(struct watched_process *process, struct watched_thread *thread)
{
    struct run_clock *clock = process->context->clock;
    uint64_t age_ns = run_clock_ns(clock, thread->began, thread->usage.time);
    if (run_clock_ns(clock, thread->blocked.reviewed_at, thread->usage.time) <
        LESSER(age_ns / 2, REVIEW_PERIOD_NS))
        return;
    if (thread->times.slices == 0 || thread->times.slices != thread->reviewed_slices ||
        !thread->times.blocked || thread->blocked.was_awake)
        usage_read_details(thread);
    thread->reviewed_slices = thread->times.slices;
    blocked_time_review(process, thread);
}

void threads_poll(struct watched_process *process)
{
    EACH_THREAD (thread, process) {
        if (thread->shared->use != THREAD_LIVE || !usage_read(process, thread))
            continue;
        blocked_time_poll(process, thread);
        review_if_due(process, thread);
    }
}

// Whether the thread has slept, in one position, since it was last reported. The model takes it to
// go on so, and a wide team that sleeps costs little.
static bool is_dormant(struct watched_process *process, struct watched_thread *thread)
{
    const struct arena_thread *shared = thread->shared;
    uint64_t signs[] = {shared->position.since,
                        shared->position.released,
                        shared->transitions,
                        shared->position.untimed_state,
                        shared->use,
                        thread->usage.cpu_ns};
    bool moved =
        changes_note(&thread->changes, arena_ref_of(&process->arena, shared), signs, sizeof signs);
    return !moved && thread->times.blocked;
}

void threads_report(struct watched_process *process)
{
    drain_rings(process);
    EACH_THREAD (thread, process) {
        usage_follow_lane(process, thread);
        if (is_dormant(process, thread))
            usage_report_sched_interval(process, thread);
        else
            report_thread(process, thread, thread->vacant_since);
    }
}

uint64_t threads_last_sign_of_life(const struct watched_process *process)
{
    uint64_t last = process->last_thread_end;
    EACH_THREAD (thread, process)
        last = GREATER(last, GREATER(thread->began, thread->shared->position.since));
    return last;
}

uint64_t threads_quick_exit_time(const struct watched_process *process)
{
    uint64_t time = 0;
    EACH_THREAD (thread, process)
        if (thread->shared->use != THREAD_VACANT)
            time = GREATER(time, thread->shared->ended);
    return time;
}

void threads_close(struct watched_process *process)
{
    drain_rings(process);
    EACH_THREAD (thread, process)
        end_thread(process, thread);
    VECTOR_EACH (slot, &process->threads)
        free(*slot);
    vector_deinit(&process->threads);
}
