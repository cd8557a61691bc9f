#include "record/watch/usage.h"

#include <string.h>

static uint64_t growth(uint64_t from, uint64_t to)
{
    return to > from ? to - from : 0;
}

static void advance(struct watched_thread *thread, uint64_t time, const struct arena_usage *total)
{
    struct arena_usage sum =
        arena_usage_add_growth(thread->lane.usage, &thread->first_usage, total);
    struct thread_usage *usage = &thread->usage;
    uint64_t cpu = growth(usage->cpu_ns, sum.cpu_ns);
    uint64_t queued = growth(usage->queued_ns, sum.queued_ns);
    if (cpu + queued > 0)
        thread->cpu_share = (double)cpu / ((double)cpu + (double)queued);
    usage->time = time;
    usage->cpu_ns += cpu;
    usage->queued_ns += queued;
    usage->kernel_ns = LESSER(sum.kernel_ns, usage->cpu_ns);
}

bool usage_read(struct watched_process *process, struct watched_thread *thread)
{
    struct task_times *times = &thread->times;
    uint64_t now = run_clock_now(process->context->clock);
    if (!usage_follow_lane(process, thread) || thread->vacant_since ||
        !task_read_times(&thread->files, times))
        return false;
    const struct arena_usage *earlier = &thread->lane.usage;
    if (times->slices > 0)
        times->slices +=
            thread->lane.earlier_threads + earlier->voluntary_switches + earlier->forced_switches;
    advance(thread, now,
            &(struct arena_usage){.cpu_ns = times->cpu_ns,
                                  .kernel_ns = times->kernel_ns,
                                  .queued_ns = times->queued_ns});
    return true;
}

static void raise_count(int64_t *count, uint64_t earlier, uint64_t first, int64_t total)
{
    if (total >= 0)
        *count = GREATER(*count, (int64_t)(earlier + growth(first, (uint64_t)total)));
}

static void count_switches(struct watched_thread *thread, int64_t voluntary, int64_t forced)
{
    const struct arena_usage *first = &thread->first_usage, *earlier = &thread->lane.usage;
    raise_count(&thread->usage.voluntary_switches, earlier->voluntary_switches,
                first->voluntary_switches, voluntary);
    raise_count(&thread->usage.forced_switches, earlier->forced_switches, first->forced_switches,
                forced);
}

// The agent's figures replace the recorder's, whose last reading may be from after that time.
static void take_agents_figures(struct watched_thread *thread, uint64_t time,
                                const struct arena_usage *figures)
{
    thread->usage.cpu_ns = thread->usage.queued_ns = 0;
    advance(thread, time, figures);
    count_switches(thread, (int64_t)figures->voluntary_switches, (int64_t)figures->forced_switches);
}

bool usage_follow_lane(struct watched_process *process, struct watched_thread *thread)
{
    const struct arena_thread *shared = thread->shared;
    uint64_t earlier_threads = shared->lane.earlier_threads;
    uint32_t use = shared->use;
    bool is_vacant = use == THREAD_VACANT;
    if (earlier_threads == thread->lane.earlier_threads && is_vacant == (thread->vacant_since != 0))
        return true;
    struct arena_thread copy;
    memcpy(&copy, shared, sizeof copy);
    atomic_thread_fence(memory_order_acquire);
    if (use == THREAD_STARTING || shared->use != use ||
        shared->lane.earlier_threads != earlier_threads)
        return false;

    memcpy(&thread->lane, &copy.lane, sizeof copy.lane);
    memcpy(&thread->first_usage, &copy.first_usage, sizeof copy.first_usage);
    if (earlier_threads > 0)
        thread->usage.migrations = -1;
    thread->vacant_since = is_vacant ? copy.ended : 0;
    thread->times.blocked = false;
    task_files_deinit(&thread->files);
    task_files_init(&thread->files, process->record.pid, copy.tid);
    take_agents_figures(thread, is_vacant ? copy.ended : copy.began,
                        is_vacant ? &copy.last_usage : &copy.first_usage);
    return true;
}

void usage_read_details(struct watched_thread *thread)
{
    struct task_details *details = &thread->details;
    if (thread->vacant_since || !task_read_details(&thread->files, details))
        return;
    count_switches(thread, details->voluntary_switches, details->forced_switches);
    if (thread->lane.earlier_threads == 0)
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
    take_agents_figures(thread, end, last);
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
