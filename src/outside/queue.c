#include "outside/queue.h"

#include "outside/lives.h"
#include "outside/round.h"
#include "outside/teams.h"
#include "outside/tracing/tracee.h"

#include <fcntl.h>
#include <string.h>

enum {
    PATIENCE_NS = 400000000,
    // No sample comes while a thread is in the kernel. Beyond this much of its CPU time, a sample
    // no longer speaks for a round.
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
    struct sighting sighting = {.event = *event, .reading = READING_UNKNOWN};
    if (event->kind == TRACE_ROUND_END)
        process->had_round = true;
    else if (!thread_of(process, event)->tid)
        lives_meet(process, thread_of(process, event), event);

    if (event->tail_bytes > 0) {
        sighting.frames =
            memcpy(memory_resize(NULL, event->tail_bytes, 1), frames, event->tail_bytes);
        struct stack_view stack = {frames, event->tail_bytes / sizeof *frames, event->complete,
                                   event->tid == process->record.pid};
        sighting.reading = reading_of(&process->code, stack);
        teams_note_reading(process, thread_of(process, event), &sighting.reading);
    }
    VECTOR_PUSH(&process->queue, sighting);
}

static void look_ahead(struct sampled_process *process)
{
    struct future {
        const struct sighting *sample;
        bool yields, stands_still;
    };
    SCOPED(free_pointer)
    struct future *futures = memory_zeroed(process->threads.count + 1, sizeof *futures);
    for (size_t at = process->queue.count; at-- > 0;) {
        struct sighting *sighting = &process->queue.items[at];
        struct future *future = &futures[sighting->event.thread];
        sighting->next_sample = future->sample;
        sighting->yields_next = future->yields;
        if (sighting->event.kind == TRACE_SAMPLE)
            future->sample = sighting;
        else if (sighting->event.kind != TRACE_RUNNABLE || sighting->event.has_run)
            future->yields = sighting->event.yields;
        if (sighting->event.kind != TRACE_SAMPLE) {
            bool stood_still = sighting->event.kind == TRACE_RUNNABLE && !sighting->event.has_run;
            sighting->is_queued = stood_still && future->stands_still;
            future->stands_still = stood_still;
        }
    }
}

static struct stack_reading guess_runnable(const struct sampled_process *process,
                                           const struct sighting *sighting)
{
    const struct sampled_thread *thread = &process->threads.items[sighting->event.thread - 1];
    uint64_t near_ns = NEAR_PERIODS * tracee_period_ns(process->tracer.trace) + SCHEDULER_LAG_NS;
    uint64_t cpu_ns = sighting->event.times.cpu_ns;
    const struct sighting *next = sighting->next_sample;
    if (sighting->yields_next || sighting->event.yields)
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

static void take_turn(struct sampled_process *process, struct sighting *sighting,
                      observations *round)
{
    const struct trace_event *event = &sighting->event;
    if (event->kind == TRACE_ROUND_END) {
        round_account(process, round, event->time);
        round->count = 0;
        return;
    }
    struct sampled_thread *thread = thread_of(process, event);
    if (sighting->frames) {
        thread->last = sighting->reading;
        thread->last_cpu_ns = event->times.cpu_ns;
    } else {
        sighting->reading =
            event->kind == TRACE_RUNNABLE ? guess_runnable(process, sighting) : thread->last;
    }
    if (event->kind == TRACE_SAMPLE)
        round_sample(process, thread, sighting);
    else
        VECTOR_PUSH(round, (struct observation){.thread = thread, .sighting = sighting});
}

// The number of events up to the end of the last round that is old enough.
static size_t count_due(const struct sampled_process *process)
{
    uint64_t now = run_clock_now(&process->log->clock);
    size_t count = process->queue.count;
    for (; count > 0; count--) {
        const struct trace_event *event = &process->queue.items[count - 1].event;
        if (event->kind == TRACE_ROUND_END &&
            run_clock_ns(&process->log->clock, event->time, now) > PATIENCE_NS)
            break;
    }
    return count;
}

void queue_drain(struct sampled_process *process, bool all)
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
        take_turn(process, &process->queue.items[at], &round);
    for (size_t at = 0; at < due; at++)
        free(process->queue.items[at].frames);
    process->queue.count -= due;
    memmove(process->queue.items, process->queue.items + due,
            process->queue.count * sizeof *process->queue.items);
}
