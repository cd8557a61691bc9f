#include "outside/round.h"

#include "outside/accounts.h"
#include "outside/teams.h"
#include "outside/threads.h"
#include "outside/tracing/tracee.h"

#include <assert.h>
#include <fcntl.h>
#include <string.h>

// What a round saw of one thread, and where that time is booked.
struct observation {
    struct sampled_thread *thread;
    struct queued_event *queued;
    struct sampled_target target;
};

typedef VECTOR(struct observation) observations;

// Finds a worker of `opener` that is inside a region, if possible in its body; else NULL.
static const struct stack_reading *worker_inside(const observations *round, int32_t opener)
{
    const struct stack_reading *found = NULL;
    VECTOR_EACH (observation, round)
        if (observation->thread->opener == opener && !observation->thread->opens &&
            !observation->queued->stays_queued &&
            observation->queued->reading.where == WHERE_MEMBER && (!found || !found->body))
            found = &observation->queued->reading;
    return found;
}

// When the opener has no stack, only its workers show whether a region goes on, and which.
static void follow_workers(struct sampled_thread *opener, bool any_inside, int32_t shown)
{
    if (shown != NO_REGION)
        opener->region = opener->last_region = shown;
    else if (!any_inside)
        opener->region = NO_REGION;
}

// A thread that waits for a CPU is taken to be where its next sample finds it, but that may be a
// region or two further on. If a running member of its team shows another region, the reading is
// dropped, and the thread counts as waiting for its team.
static void discard_stale_reading(struct queued_event *queued, int32_t own_region,
                                  int32_t team_region)
{
    if (queued->stays_queued && own_region != team_region)
        queued->reading = (struct stack_reading){.where = WHERE_YIELDING, .state = STATE_OTHER};
}

// An opener that waits for its team has left the body. If its call can open several regions, only a
// worker that is still in the body shows which one this is.
static void borrow_body(struct sampled_process *process, struct stack_reading *opener,
                        const struct stack_reading *worker)
{
    if (opener->where != WHERE_OPENER || opener->body_is_regions || !worker->body_is_regions ||
        !code_call(&process->code, opener->fork)->body_varies)
        return;
    opener->body = worker->body;
    opener->body_is_regions = true;
}

// Gives the number of open regions.
static unsigned place_openers(struct sampled_process *process, const observations *round,
                              uint64_t ticks)
{
    unsigned open = 0;
    VECTOR_EACH (observation, round) {
        struct sampled_thread *thread = observation->thread;
        const struct stack_reading *reading = &observation->queued->reading;
        if (!thread->opens)
            continue;
        thread->opener = POSITION_IN(&process->threads, thread);
        thread->position = 0;
        thread->team_size = 1;
        const struct stack_reading *inside = worker_inside(round, thread->opener);
        if (inside)
            borrow_body(process, &observation->queued->reading, inside);
        int32_t shown =
            inside ? teams_region_of_body(process, inside, thread->last_region) : NO_REGION;
        if (shown != NO_REGION)
            discard_stale_reading(observation->queued,
                                  teams_opened_region(process, thread, reading), shown);
        if (reading->where == WHERE_YIELDING ||
            (reading->where == WHERE_UNKNOWN && reading->state == STATE_OTHER))
            follow_workers(thread, inside, shown);
        thread->region = teams_opened_region(process, thread, reading);
        if (thread->region == NO_REGION)
            continue;
        thread->last_region = thread->region;

        process->regions.items[thread->region].inside += inside ? ticks : 0;
        open++;
    }
    return open;
}

static void join_team(struct sampled_process *process, struct sampled_thread *worker,
                      struct queued_event *queued)
{
    const struct stack_reading *reading = &queued->reading;
    int32_t likely = worker->opener == NO_THREAD
                         ? NO_REGION
                         : process->threads.items[worker->opener].last_region;
    int32_t shown = teams_region_of_body(process, reading, likely);
    if (shown != NO_REGION)
        worker->opener = process->regions.items[shown].opener;
    else if (worker->opener == NO_THREAD && !process->several_openers)
        worker->opener = process->first_opener;
    if (worker->opener != NO_THREAD &&
        process->threads.items[worker->opener].until != process->until)
        worker->opener = NO_THREAD;
    if (worker->opener == NO_THREAD)
        return;
    struct sampled_thread *opener = &process->threads.items[worker->opener];
    worker->position = opener->team_size;
    opener->team_size += opener->team_size < UINT16_MAX;
    if (shown != NO_REGION)
        discard_stale_reading(queued, shown, opener->region);
    int32_t inside = shown == NO_REGION && reading->where == WHERE_MEMBER ? opener->region : shown;
    if (inside == NO_REGION)
        return;
    struct sampled_region *region = &process->regions.items[inside];
    region->worker_seen |= shown != NO_REGION;
    region->highest_position = GREATER(region->highest_position, worker->position);
}

static void form_teams(struct sampled_process *process, const observations *round, uint64_t ticks)
{
    VECTOR_EACH (observation, round) {
        if (thread_is_worker(process, observation->thread))
            join_team(process, observation->thread, observation->queued);
        else if (!observation->thread->opens)
            observation->thread->opener = NO_THREAD;
    }
    VECTOR_EACH (observation, round) {
        struct sampled_thread *thread = observation->thread;
        if (thread->opener != NO_THREAD)
            thread->team_size = process->threads.items[thread->opener].team_size;
        if (thread->region != NO_REGION)
            teams_add_elapsed(&process->regions.items[thread->region], thread->team_size, ticks);
    }
}

static void book(struct sampled_process *process, const struct observation *observation,
                 uint64_t ticks, unsigned open_regions)
{
    struct sampled_thread *thread = observation->thread;
    const struct stack_reading *reading = &observation->queued->reading;
    bool has_team = thread->opener != NO_THREAD;
    int32_t region = has_team ? process->threads.items[thread->opener].region : NO_REGION;
    if (region != NO_REGION)
        accounts_add_presence(thread, region, ticks,
                              thread->opens ? ticks / GREATER(open_regions, 1U) : 0);
    // A worker's stack does not show whose closing barrier it is in. That wait is not booked here:
    // accounts.c derives it from the region's length less the worker's time in the body.
    bool is_closing = has_team && !thread->opens && !reading->call &&
                      observation->target.state == STATE_IMBALANCE;
    if (!is_closing && observation->target.state != STATE_IDLE)
        accounts_add_time(thread, observation->target, ticks);
}

// Without regions, as under a runtime map that names no fork, all are taken for one team.
static void share_out_blame(const struct sampled_process *process, const observations *round,
                            int32_t opener)
{
    unsigned working = 0, waiting = 0;
    VECTOR_EACH (observation, round) {
        enum thread_state state = observation->target.state;
        if (observation->thread->opener != opener ||
            !threads_is_team_member(process, observation->thread))
            continue;
        working += state_is_working(state);
        waiting += state == STATE_IDLE || state == STATE_IMBALANCE || state == STATE_TASK_WAIT;
    }
    VECTOR_EACH (observation, round)
        if (observation->thread->opener == opener &&
            threads_is_team_member(process, observation->thread))
            observation->thread->idle_waiters = (float)waiting / (float)GREATER(working, 1U);
}

// The round stands for the time since the one before it.
static void round_account(struct sampled_process *process, observations *round, uint64_t time)
{
    uint64_t from = process->until;
    process->until = time = GREATER(time, from);
    VECTOR_EACH (observation, round)
        threads_extend_life(process, observation->thread, &observation->queued->event, from);
    threads_end_missing(process);
    unsigned open_regions = place_openers(process, round, time - from);
    form_teams(process, round, time - from);
    VECTOR_EACH (observation, round) {
        observation->target =
            teams_place(process, observation->thread, &observation->queued->reading);
        book(process, observation, time - from, open_regions);
    }
    if (process->first_opener == NO_THREAD)
        share_out_blame(process, round, NO_THREAD);
    VECTOR_EACH (observation, round)
        if (observation->thread->opens)
            share_out_blame(process, round, observation->thread->opener);
    VECTOR_EACH (observation, round) {
        float waiters =
            state_is_working(observation->target.state) ? observation->thread->idle_waiters : 0;
        threads_add_observation(process, observation->thread, observation->queued,
                                observation->target, waiters, from);
        observation->thread->times = observation->queued->event.times;
    }
}

static void round_sample(struct sampled_process *process, struct sampled_thread *thread,
                         const struct queued_event *queued)
{
    if (!thread->announced || thread->ended)
        return;
    process->interrupted |= queued->event.trigger != TRIGGER_PERF;
    struct sampled_target target = teams_place(process, thread, &queued->reading);
    threads_add_sample(process, thread, queued, target,
                       state_is_working(target.state) ? thread->idle_waiters : 0);
}

// Holds the tracer's events back until each runnable thread's next sample has had time to come.

enum {
    QUEUE_DELAY_NS = 400000000,
    // No sample comes while a thread is in the kernel. So a sample tells the thread's state in a
    // round only if fewer than this many periods of its CPU time lie between the two.
    NEAR_PERIODS = 4,
    SCHEDULER_LAG_NS = 10000000,

};

static void add_module(struct sampled_process *process, const struct arena_module *module,
                       const char *path)
{
    stream_emit(process->log->stream, &(struct record){.type = RECORD_MODULE,
                                                       .process = process->number,
                                                       .strings = {path},
                                                       .module = *module});
    // The program's file may be gone from its path, or in another mount namespace.
    SCOPED(free_pointer) char *link = string_format("/proc/%d/exe", process->record.pid);
    bool is_program = strcmp(path, process->tracer.trace->identity.executable) == 0;
    SCOPED(close_descriptor) int file = is_program ? open(link, O_RDONLY | O_CLOEXEC) : -1;
    code_add_module(&process->code, module, path, file);
}

static struct sampled_thread *thread_of(struct sampled_process *process,
                                        const struct trace_event *event)
{
    assert(event->thread > 0);
    while (process->threads.count < event->thread)
        *VECTOR_ADD(&process->threads) = (struct sampled_thread){.last = READING_UNKNOWN,
                                                                 .opener = NO_THREAD,
                                                                 .region = NO_REGION,
                                                                 .last_region = NO_REGION};
    return &process->threads.items[event->thread - 1];
}

static void enqueue(struct sampled_process *process, const struct trace_event *event,
                    const code_ref *frames)
{
    struct queued_event queued = {.event = *event, .reading = READING_UNKNOWN};
    if (event->kind == TRACE_ROUND_END)
        process->had_round = true;
    else if (!thread_of(process, event)->tid)
        threads_first_event(process, thread_of(process, event), event);

    if (event->tail_bytes > 0) {
        queued.frames =
            memcpy(memory_resize(NULL, event->tail_bytes, 1), frames, event->tail_bytes);
        struct stack_view stack = {frames, event->tail_bytes / sizeof *frames, event->complete,
                                   event->tid == process->record.pid};
        queued.reading = reading_of(&process->code, stack);
        teams_note_reading(process, thread_of(process, event), &queued.reading);
    }
    VECTOR_PUSH(&process->queue, queued);
}

static void look_ahead(struct sampled_process *process)
{
    struct future {
        const struct queued_event *sample;
        bool yields, stands_still;
    };
    SCOPED(free_pointer)
    struct future *futures = memory_zeroed(process->threads.count + 1, sizeof *futures);
    for (size_t at = process->queue.count; at-- > 0;) {
        struct queued_event *queued = &process->queue.items[at];
        struct future *future = &futures[queued->event.thread];
        queued->next_sample = future->sample;
        queued->yields_next = future->yields;
        if (queued->event.kind == TRACE_SAMPLE)
            future->sample = queued;
        else if (queued->event.kind != TRACE_RUNNABLE || queued->event.has_run)
            future->yields = queued->event.yields;
        if (queued->event.kind != TRACE_SAMPLE) {
            bool stood_still = queued->event.kind == TRACE_RUNNABLE && !queued->event.has_run;
            queued->stays_queued = stood_still && future->stands_still;
            future->stands_still = stood_still;
        }
    }
}

static struct stack_reading guess_runnable(const struct sampled_process *process,
                                           const struct queued_event *queued)
{
    const struct sampled_thread *thread = &process->threads.items[queued->event.thread - 1];
    uint64_t near_ns = NEAR_PERIODS * tracee_period_ns(process->tracer.trace) + SCHEDULER_LAG_NS;
    uint64_t cpu_ns = queued->event.times.cpu_ns;
    const struct queued_event *next = queued->next_sample;
    if (queued->yields_next || queued->event.yields)
        return (struct stack_reading){.where = WHERE_YIELDING, .state = STATE_OTHER};
    if (next) {
        const struct stack_reading *before = &thread->last, *after = &next->reading;
        bool agree = before->where == after->where && before->state == after->state &&
                     before->fork == after->fork && before->body == after->body;
        if (agree || next->event.times.cpu_ns - cpu_ns <= near_ns)
            return *after;
    }
    return cpu_ns - thread->last_cpu_ns <= near_ns ? thread->last : READING_UNKNOWN;
}

static void process_event(struct sampled_process *process, struct queued_event *queued,
                          observations *round)
{
    const struct trace_event *event = &queued->event;
    if (event->kind == TRACE_ROUND_END) {
        round_account(process, round, event->time);
        round->count = 0;
        return;
    }
    struct sampled_thread *thread = thread_of(process, event);
    if (queued->frames) {
        thread->last = queued->reading;
        thread->last_cpu_ns = event->times.cpu_ns;
    } else {
        queued->reading =
            event->kind == TRACE_RUNNABLE ? guess_runnable(process, queued) : thread->last;
    }
    if (event->kind == TRACE_SAMPLE)
        round_sample(process, thread, queued);
    else
        VECTOR_PUSH(round, (struct observation){.thread = thread, .queued = queued});
}

// The number of events up to the end of the last round that is old enough.
static size_t count_due(const struct sampled_process *process)
{
    uint64_t now = run_clock_now(&process->log->clock);
    size_t count = process->queue.count;
    for (; count > 0; count--) {
        const struct trace_event *event = &process->queue.items[count - 1].event;
        if (event->kind == TRACE_ROUND_END &&
            run_clock_ns(&process->log->clock, event->time, now) > QUEUE_DELAY_NS)
            break;
    }
    return count;
}

void round_drain_queue(struct sampled_process *process, bool all)
{
    struct trace_event event;
    union trace_tail tail;
    while (tracer_next_event(&process->tracer, &event, &tail)) {
        if (event.kind == TRACE_MODULE)
            add_module(process, &event.module, tail.path);
        else
            enqueue(process, &event, tail.frames);
    }
    size_t due = all ? process->queue.count : count_due(process);
    if (due == 0)
        return;
    look_ahead(process);
    SCOPED(vector_deinit) observations round = {0};
    for (size_t at = 0; at < due; at++)
        process_event(process, &process->queue.items[at], &round);
    for (size_t at = 0; at < due; at++)
        free(process->queue.items[at].frames);
    process->queue.count -= due;
    memmove(process->queue.items, process->queue.items + due,
            process->queue.count * sizeof *process->queue.items);
}
