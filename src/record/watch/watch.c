#include "record/watch/watch.h"

#include "record/watch/poll_schedule.h"
#include "record/watch/suspension.h"
#include "record/watch/threads.h"
#include "record/watch/watched_process.h"
#include "record/watch/watched_tree.h"

#include <string.h>

struct watch {
    struct run_log *log;
    struct session *session;
    struct watch_context context;
    struct watched_tree tree;
    struct sampled *sampled; // The processes that have no agent.
    struct poll_schedule schedule;
    struct suspension suspension;
    uint64_t resume_at, pause_at; // For --delay and --duration; UINT64_MAX if not to come.
    uint64_t idle_cpu_ns;         // The recorder's CPU time when it last went to sleep.
};

void watch_configure(struct session *session, struct run_log *log,
                     const struct record_options *options)
{
    run_clock_share(&log->clock, &session->stopwatch);
    session->tick_source = log->clock.source;
    session->ticks_per_second = (uint64_t)(log->clock.ticks_per_ns * 1e9);
    session->snapshots = log->snapshots;
    session->trigger = options->timer_only ? TRIGGER_TIMER : TRIGGER_PERF;
    session->rate_hz = (uint32_t)options->rate_hz;
    session->rate_thins = options->rate_thins;
    session->kernel_is_unsampled = !events_can_sample_kernel();
    session->follow_span = options->follow_span;
    session->compare_transfers = options->compare_transfers;
    session->event_count = options->events.count;
    memcpy(session->events, options->events.events, sizeof session->events);
    session->paused = options->delay_s > 0;
}

static void mark(struct watch *watch, enum mark_kind kind, uint64_t time)
{
    stream_emit(watch->context.stream, &(struct record){.type = RECORD_MARK,
                                                        .strings = {""},
                                                        .mark = {.time = time, .kind = kind}});
}

static void switch_if_due(struct watch *watch, uint64_t *due, enum mark_kind kind)
{
    if (run_log_elapsed_ns(watch->log) < *due)
        return;
    *due = UINT64_MAX;
    // Blocked time up to here belongs to the interval that is ending.
    watched_tree_each(&watch->tree, threads_poll);
    watch->context.paused = kind == MARK_PAUSE;
    watch->session->paused = watch->context.paused;
    mark(watch, kind, run_clock_now(&watch->log->clock));
}

// A stopped process suspends the run unless another has OpenMP threads or is running. So a script
// that waits for a stopped program is suspended, and a program with a stopped helper is not.
static bool program_is_stopped(void *context)
{
    const struct watch *watch = context;
    struct sampled_counts sampled = sampled_count(watch->sampled);
    if (sampled.stopped < sampled.all)
        return false;
    bool any = sampled.stopped > 0;
    // A script may have many processes, and one that runs OpenMP nearly always settles the matter.
    for (int with_openmp = 1; with_openmp >= 0; with_openmp--) {
        VECTOR_EACH (owner, &watch->tree.owners) {
            if (!owner->process || (owner->process->shared->methods != 0) != with_openmp)
                continue;
            char state = task_state(owner->process->record.pid);
            if (state == 'R' || (with_openmp && state && state != 'T'))
                return false;
            any |= state == 'T';
        }
    }
    return any;
}

static void sleep_until_needed(struct watch *watch, const struct child *child)
{
    SCOPED(vector_deinit) poll_list list = {0};
    VECTOR_PUSH(&list, (struct pollfd){child->signals, POLLIN, 0});
    watched_tree_list_descriptors(&watch->tree, &list);
    uint64_t until = LESSER(poll_schedule_next_waking(&watch->schedule),
                            LESSER(watch->resume_at, watch->pause_at));
    watch->idle_cpu_ns = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    suspension_sleep(&watch->suspension, list.items, list.count, until);
}

static void do_what_is_due(struct watch *watch)
{
    struct watch_context *context = &watch->context;
    *context = (struct watch_context){
        .stream = context->stream, .clock = context->clock, .paused = watch->session->paused};
    uint64_t now = run_log_elapsed_ns(watch->log);
    watched_tree_update(&watch->tree);
    // The search is dear, and matters most while a wrapper has yet to start the real program.
    if (!context->openmp_running)
        sampled_add_agentless(watch->sampled, watch->tree.first_pid);
    poll_schedule_after_drain(&watch->schedule, now, context);
    switch_if_due(watch, &watch->resume_at, MARK_RESUME);
    switch_if_due(watch, &watch->pause_at, MARK_PAUSE);
    if (now >= watch->schedule.next_poll) {
        watched_tree_each(&watch->tree, threads_poll);
        uint64_t cost = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - watch->idle_cpu_ns;
        poll_schedule_after_poll(&watch->schedule, now, cost, context);
    }
    if (now < watch->schedule.next_report)
        return;
    watched_tree_each(&watch->tree, watched_process_report);
    if (context->openmp_running)
        sampled_add_agentless(watch->sampled, watch->tree.first_pid);
    sampled_report(watch->sampled);
    run_log_flush(watch->log);
    poll_schedule_after_report(&watch->schedule, now);
}

uint64_t watch_program(struct run_log *log, const struct shared_memory *memory, struct child *child,
                       struct sampled *sampled, const struct record_options *options)
{
    struct watch watch = {
        .log = log,
        .session = memory->session,
        .context = {.stream = log->stream, .clock = &log->clock},
        .tree = {.context = &watch.context, .memory = memory, .first_pid = child->pid},
        .sampled = sampled,
        .schedule = {.rate_hz = memory->session->rate_hz},
        .suspension = {.log = log,
                       .child = child,
                       .program_is_stopped = program_is_stopped,
                       .context = &watch},
        .resume_at = UINT64_MAX,
        .pause_at = UINT64_MAX};
    if (options->delay_s > 0) {
        watch.resume_at = (uint64_t)(options->delay_s * 1e9);
        mark(&watch, MARK_PAUSE, log->snapshots.origin);
    }
    if (options->duration_s > 0)
        watch.pause_at = (uint64_t)((options->delay_s + options->duration_s) * 1e9);
    child->stopwatch = log->clock.stopwatch;
    for (child_attend(child); !child->ended; child_attend(child)) {
        if (!watch.suspension.stopped)
            do_what_is_due(&watch);
        sleep_until_needed(&watch, child);
    }
    uint64_t end = run_clock_now(&log->clock);
    watched_tree_finish(&watch.tree, end);
    sampled_finish(sampled);
    child->stopwatch = NULL;
    run_clock_share(&log->clock, NULL);
    return end;
}
