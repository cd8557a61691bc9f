#include "outside/threads.h"

#include "outside/accounts.h"

// Sends a sampled thread's stacks as samples, and its states over time as intervals.

enum { LONGEST_BLOCKED_SAMPLE_NS = 20000000 };

// For --delay and --duration.
static bool is_wanted(const struct sampled_process *process, uint64_t time)
{
    const struct record_options *options = process->options;
    double at_s =
        (double)run_clock_ns(&process->log->clock, process->log->snapshots.origin, time) / 1e9;
    return options->pid ||
           (at_s >= options->delay_s &&
            (options->duration_s == 0 || at_s < options->delay_s + options->duration_s));
}

static void send_sample(const struct sampled_process *process, const struct sampled_thread *thread,
                        const struct arena_sample *sample, const code_ref *frames, size_t count)
{
    struct record record = thread_record_of(RECORD_SAMPLE, process, thread);
    record.sample = *sample;
    record.frames = frames;
    record.frame_count = count;
    if (is_wanted(process, sample->time))
        stream_emit(process->log->stream, &record);
}

static struct sampled_region *region_at(const struct sampled_process *process,
                                        const struct sampled_thread *thread,
                                        struct sampled_target target)
{
    int32_t region = thread->cells.items[target.cell].region;
    return region == NO_REGION ? NULL : &process->regions.items[region];
}

static struct arena_sample describe(const struct sampled_process *process,
                                    const struct sampled_thread *thread,
                                    struct sampled_target target, uint64_t time)
{
    struct arena_sample sample = {.time = time, .cell = ref_at(target.cell), .state = target.state};
    const struct sampled_region *region = region_at(process, thread, target);
    if (region)
        sample.instance = (struct instance_key){region->instance_begin, ref_at(region->opener), 0};
    return sample;
}

static uint32_t frame_count(const struct queued_event *queued)
{
    return queued->event.tail_bytes / sizeof *queued->frames;
}

// Instances cannot be told apart from outside. Each stack of an opener stands for one, of unknown
// length, under which its workers' next samples are shown.
static void send_fork_stack(struct sampled_process *process, struct sampled_thread *thread,
                            const struct queued_event *queued, struct sampled_target target)
{
    struct sampled_region *region = region_at(process, thread, target);
    if (!region || queued->reading.where != WHERE_OPENER)
        return;
    region->instance_begin = queued->event.time;
    struct arena_sample sample = describe(process, thread, target, queued->event.time);
    sample.kind = SAMPLE_INSTANCE;
    sample.cell = ref_at(thread->cells.items[target.cell].region_cell);
    sample.complete = queued->event.complete;
    uint32_t depth = queued->reading.fork_depth;
    send_sample(process, thread, &sample, queued->frames + depth, frame_count(queued) - depth);
}

void threads_add_sample(struct sampled_process *process, struct sampled_thread *thread,
                        const struct queued_event *queued, struct sampled_target target,
                        float waiters)
{
    const struct trace_event *event = &queued->event;
    send_fork_stack(process, thread, queued, target);
    struct arena_sample sample = describe(process, thread, target, event->time);
    sample.kind = event->in_kernel ? SAMPLE_KERNEL : SAMPLE_USER;
    sample.weight = event->weight_ns;
    sample.cpu = event->cpu;
    sample.complete = event->complete;
    sample.idle_waiters = waiters;
    if (sample.weight > 0)
        send_sample(process, thread, &sample, queued->frames, frame_count(queued));
}

static void flush_blocked(const struct sampled_process *process, struct sampled_thread *thread)
{
    if (thread->blocked.weight > 0)
        send_sample(process, thread, &thread->blocked, thread->blocked_frames.items,
                    thread->blocked_frames.count);
    thread->blocked.weight = 0;
}

static void add_blocked(struct sampled_process *process, struct sampled_thread *thread,
                        const struct queued_event *queued, struct sampled_target target,
                        float waiters, uint64_t from)
{
    struct arena_sample *sample = &thread->blocked;
    if (queued->frames || sample->cell != ref_at(target.cell) || sample->state != target.state ||
        sample->idle_waiters != waiters || sample->weight > LONGEST_BLOCKED_SAMPLE_NS)
        flush_blocked(process, thread);
    if (queued->frames) {
        thread->blocked_frames.count = 0;
        for (uint32_t at = 0; at < frame_count(queued); at++)
            VECTOR_PUSH(&thread->blocked_frames, queued->frames[at]);
        thread->blocked_complete = queued->event.complete;
        send_fork_stack(process, thread, queued, target);
    }
    if (sample->weight == 0) {
        *sample = describe(process, thread, target, process->until);
        sample->kind = SAMPLE_BLOCKED;
        sample->complete = thread->blocked_complete;
        sample->idle_waiters = waiters;
    }
    sample->weight += run_clock_ns(&process->log->clock, from, process->until);
}

static void flush_interval(const struct sampled_process *process, struct sampled_thread *thread)
{
    struct record record = thread_record_of(RECORD_STATE_INTERVAL, process, thread);
    record.interval = thread->interval;
    if (thread->interval.to > thread->interval.from)
        stream_emit(process->log->stream, &record);
    thread->interval = (struct arena_state_interval){0};
}

static void add_interval(const struct sampled_process *process, struct sampled_thread *thread,
                         struct arena_state_interval next)
{
    struct arena_state_interval *interval = &thread->interval;
    if (interval->to == next.from && interval->cell == next.cell && interval->state == next.state &&
        interval->team == next.team && interval->switches == next.switches) {
        interval->to = next.to;
        interval->off_cpu += next.off_cpu;
        return;
    }
    flush_interval(process, thread);
    *interval = next;
}

static void announce_team(const struct sampled_process *process, struct sampled_thread *opener)
{
    struct record record = thread_record_of(RECORD_TEAM, process, opener);
    record.team.ref = ref_at(opener->opener);
    stream_emit(process->log->stream, &record);
    opener->team_announced = true;
}

void threads_add_observation(struct sampled_process *process, struct sampled_thread *thread,
                             const struct queued_event *queued, struct sampled_target target,
                             float waiters, uint64_t from)
{
    if (thread->opens && !thread->team_announced)
        announce_team(process, thread);
    bool blocked = queued->event.kind != TRACE_RUNNABLE;
    if (blocked)
        add_blocked(process, thread, queued, target, waiters, from);
    uint64_t queued_ns = queued->event.times.queued_ns - thread->times.queued_ns;
    uint64_t queued_ticks = (uint64_t)((double)queued_ns * process->log->clock.ticks_per_ns);
    add_interval(process, thread,
                 (struct arena_state_interval){
                     .from = from,
                     .to = process->until,
                     .off_cpu = blocked ? process->until - from : queued_ticks,
                     .cell = ref_at(target.cell),
                     .team = ref_at(thread->opener),
                     .state = target.state,
                     .switches = blocked ? SWITCHED_VOLUNTARILY : SWITCHED_BY_FORCE});
}

static void flush_held_back(const struct sampled_process *process, struct sampled_thread *thread)
{
    flush_blocked(process, thread);
    flush_interval(process, thread);
}

// Follows sampled threads from their first round to their last, and sends the kernel's figures.

bool threads_is_team_member(const struct sampled_process *process,
                            const struct sampled_thread *thread)
{
    if (thread->opens || thread_is_worker(process, thread))
        return true;
    if (process->first_opener != NO_THREAD)
        return false;
    // No region has been seen, but there may be a pool, and the first thread usually owns it.
    return thread->in_runtime || (thread->tid == process->record.pid && process->has_pool);
}

static int64_t growth(int64_t first, int64_t now)
{
    return first < 0 || now < first ? -1 : now - first;
}

static struct thread_usage usage_of(const struct sampled_thread *thread)
{
    const struct task_times *first = &thread->first_times, *now = &thread->times;
    const struct task_details *before = &thread->first_details, *after = &thread->details;
    return (struct thread_usage){
        .time = thread->until,
        .cpu_ns = now->cpu_ns - first->cpu_ns,
        .kernel_ns = now->kernel_ns - first->kernel_ns,
        .queued_ns = now->queued_ns - first->queued_ns,
        .voluntary_switches = growth(before->voluntary_switches, after->voluntary_switches),
        .forced_switches = growth(before->forced_switches, after->forced_switches),
        .migrations = growth(before->migrations, after->migrations)};
}

static void send_thread(const struct sampled_process *process, const struct sampled_thread *thread)
{
    struct record record = thread_record_of(RECORD_THREAD, process, thread);
    record.strings[0] = thread->times.name;
    record.strings[1] = thread->details.affinity;
    record.thread_info = (struct thread_record){.position = {.since = thread->until,
                                                             .cell = ref_at(SERIAL_CELL),
                                                             .serial_cell = ref_at(SERIAL_CELL),
                                                             .state = STATE_OTHER},
                                                .usage = usage_of(thread),
                                                .began = thread->began,
                                                .ended = thread->until,
                                                .tid = thread->tid,
                                                .trigger = thread->trigger,
                                                .in_team = threads_is_team_member(process, thread)};
    stream_emit(process->log->stream, &record);
}

static void send_sched_interval(const struct sampled_process *process,
                                struct sampled_thread *thread)
{
    struct thread_usage usage = usage_of(thread);
    struct sched_interval_record *sent = &thread->reported;
    if (usage.time <= sent->to)
        return;
    struct record record = thread_record_of(RECORD_SCHED_INTERVAL, process, thread);
    record.sched = (struct sched_interval_record){sent->to, usage.time, usage.cpu_ns - sent->cpu_ns,
                                                  usage.queued_ns - sent->queued_ns};
    stream_emit(process->log->stream, &record);
    *sent =
        (struct sched_interval_record){thread->began, usage.time, usage.cpu_ns, usage.queued_ns};
}

static void read_details(const struct sampled_process *process, struct sampled_thread *thread)
{
    struct task_files files;
    task_files_init(&files, process->record.pid, thread->tid);
    task_read_details(&files, &thread->details);
    task_files_deinit(&files);
}

void threads_first_event(const struct sampled_process *process, struct sampled_thread *thread,
                         const struct trace_event *event)
{
    thread->tid = event->tid;
    thread->details = TASK_DETAILS_UNKNOWN;
    read_details(process, thread);
    // A thread that was there before the run has a past that is no part of it.
    if (process->attached && !process->had_round) {
        thread->first_times = event->times;
        thread->first_details = thread->details;
    }
    thread->times = thread->first_times;
    thread->last_cpu_ns = event->times.cpu_ns;
    accounts_open(thread);
}

void threads_extend_life(struct sampled_process *process, struct sampled_thread *thread,
                         const struct trace_event *event, uint64_t from)
{

    thread->trigger = event->trigger;
    if (!thread->announced) {
        thread->began = thread->until = thread->reported.to = from;
        send_thread(process, thread);
    }
    if (!thread->announced || thread->ended)
        VECTOR_PUSH(&process->live, POSITION_IN(&process->threads, thread));
    thread->announced = true;
    thread->ended = false;
    thread->until = process->until;
}

static void report(struct sampled_process *process, struct sampled_thread *thread, bool all)
{
    flush_held_back(process, thread);
    send_sched_interval(process, thread);
    accounts_report(process, thread, all);
    send_thread(process, thread);
}

void threads_end_missing(struct sampled_process *process)
{
    size_t kept = 0;
    VECTOR_EACH (live, &process->live) {
        struct sampled_thread *thread = &process->threads.items[*live];
        if (thread->until == process->until) {
            process->live.items[kept++] = *live;
            continue;
        }
        thread->ended = true;
        thread->region = NO_REGION;
        report(process, thread, false);
        vector_deinit(&thread->blocked_frames);
    }
    process->live.count = kept;
}

void threads_send_all(struct sampled_process *process, bool final)
{
    VECTOR_EACH (thread, &process->threads) {
        if (thread->tid && !thread->ended)
            read_details(process, thread);
        if (thread->announced && (final || !thread->ended))
            report(process, thread, final);
    }
}
