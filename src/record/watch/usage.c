#include "record/watch/usage.h"

static uint64_t growth(uint64_t from, uint64_t to)
{
    return to > from ? to - from : 0;
}

static void advance(struct watched_thread *thread, uint64_t time, const struct arena_usage *total)
{
    const struct arena_usage *first = &thread->first_usage;
    struct thread_usage *usage = &thread->usage;
    uint64_t cpu = growth(usage->cpu_ns, growth(first->cpu_ns, total->cpu_ns));
    uint64_t queued = growth(usage->queued_ns, growth(first->queued_ns, total->queued_ns));
    if (cpu + queued > 0)
        thread->cpu_share = (double)cpu / ((double)cpu + (double)queued);
    usage->time = time;
    usage->cpu_ns += cpu;
    usage->queued_ns += queued;
    usage->kernel_ns = LESSER(growth(first->kernel_ns, total->kernel_ns), usage->cpu_ns);
}

bool usage_read(struct watched_process *process, struct watched_thread *thread)
{
    struct task_times *times = &thread->times;
    uint64_t now = run_clock_now(process->context->clock);
    if (!task_read_times(&thread->files, times))
        return false;
    advance(thread, now,
            &(struct arena_usage){.cpu_ns = times->cpu_ns,
                                  .kernel_ns = times->kernel_ns,
                                  .queued_ns = times->queued_ns});
    return true;
}

static void raise_count(int64_t *count, uint64_t first, int64_t total)
{
    if (total >= 0)
        *count = GREATER(*count, (int64_t)growth(first, (uint64_t)total));
}

static void count_switches(struct watched_thread *thread, int64_t voluntary, int64_t forced)
{
    const struct arena_usage *first = &thread->first_usage;
    raise_count(&thread->usage.voluntary_switches, first->voluntary_switches, voluntary);
    raise_count(&thread->usage.forced_switches, first->forced_switches, forced);
}

void usage_read_details(struct watched_thread *thread)
{
    struct task_details *details = &thread->details;
    if (!task_read_details(&thread->files, details))
        return;
    count_switches(thread, details->voluntary_switches, details->forced_switches);
    thread->usage.migrations = details->migrations;
}

// A thread that was last seen blocked is taken to have stayed so.
static void extrapolate(struct watched_process *process, struct watched_thread *thread,
                        uint64_t end)
{
    struct usage_trend trend = {0};
    if (!thread->times.blocked)
        trend = (struct usage_trend){thread->cpu_share, 1 - thread->cpu_share};
    uint64_t rest_ns = run_clock_ns(process->context->clock, thread->usage.time, end);
    thread_usage_extrapolate(&thread->usage, trend, end, (double)rest_ns);
}

// Of a thread that was killed before any reading, only its samples tell how much it ran.
static void estimate_from_samples(struct watched_process *process, struct watched_thread *thread,
                                  uint64_t end)
{
    uint64_t lifetime = run_clock_ns(process->context->clock, thread->began, end);
    thread->usage.time = end;
    thread->usage.cpu_ns = LESSER(thread->sampled_ns, lifetime);
}

static bool has_only_samples(const struct watched_process *process,
                             const struct watched_thread *thread)
{
    bool was_read = thread->usage.time != thread->began;
    return !was_read && thread->shared->trigger != TRIGGER_NONE && !process->context->paused;
}

void usage_close(struct watched_process *process, struct watched_thread *thread, uint64_t end,
                 bool orderly)
{
    const struct arena_usage *last = &thread->shared->last_usage;
    if (!orderly || !untrusted_flag(&last->known)) {
        if (has_only_samples(process, thread))
            estimate_from_samples(process, thread, end);
        else
            extrapolate(process, thread, end);
        return;
    }
    // A reading of the recorder's may be from after the end.
    thread->usage.cpu_ns = thread->usage.queued_ns = 0;
    advance(thread, end, last);
    count_switches(thread, (int64_t)last->voluntary_switches, (int64_t)last->forced_switches);
}

void usage_report_sched_interval(struct watched_process *process, struct watched_thread *thread)
{
    const struct thread_usage *from = &thread->reported_usage, *to = &thread->usage;
    if (to->time <= from->time)
        return;
    struct record record = record_about(RECORD_SCHED_INTERVAL, process, thread);
    record.sched =
        (struct sched_interval_record){from->time, to->time, growth(from->cpu_ns, to->cpu_ns),
                                       growth(from->queued_ns, to->queued_ns)};
    stream_emit(process->context->stream, &record);
    thread->reported_usage = *to;
}
