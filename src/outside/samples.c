#include "outside/samples.h"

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

static uint32_t frame_count(const struct sighting *sighting)
{
    return sighting->event.tail_bytes / sizeof *sighting->frames;
}

// Instances cannot be told apart from outside. Each stack of an opener stands for one, of unknown
// length, under which its workers' next samples are shown.
static void send_fork_stack(struct sampled_process *process, struct sampled_thread *thread,
                            const struct sighting *sighting, struct sampled_target target)
{
    struct sampled_region *region = region_at(process, thread, target);
    if (!region || sighting->reading.where != WHERE_OPENER)
        return;
    region->instance_begin = sighting->event.time;
    struct arena_sample sample = describe(process, thread, target, sighting->event.time);
    sample.kind = SAMPLE_INSTANCE;
    sample.cell = ref_at(thread->cells.items[target.cell].region_cell);
    sample.complete = sighting->event.complete;
    uint32_t depth = sighting->reading.fork_depth;
    send_sample(process, thread, &sample, sighting->frames + depth, frame_count(sighting) - depth);
}

void samples_add_running(struct sampled_process *process, struct sampled_thread *thread,
                         const struct sighting *sighting, struct sampled_target target,
                         float waiters)
{
    const struct trace_event *event = &sighting->event;
    send_fork_stack(process, thread, sighting, target);
    struct arena_sample sample = describe(process, thread, target, event->time);
    sample.kind = event->in_kernel ? SAMPLE_KERNEL : SAMPLE_USER;
    sample.weight = event->weight_ns;
    sample.cpu = event->cpu;
    sample.complete = event->complete;
    sample.idle_waiters = waiters;
    if (sample.weight > 0)
        send_sample(process, thread, &sample, sighting->frames, frame_count(sighting));
}

static void flush_blocked(const struct sampled_process *process, struct sampled_thread *thread)
{
    if (thread->blocked.weight > 0)
        send_sample(process, thread, &thread->blocked, thread->blocked_frames.items,
                    thread->blocked_frames.count);
    thread->blocked.weight = 0;
}

static void add_blocked(struct sampled_process *process, struct sampled_thread *thread,
                        const struct sighting *sighting, struct sampled_target target,
                        float waiters, uint64_t from)
{
    struct arena_sample *sample = &thread->blocked;
    if (sighting->frames || sample->cell != ref_at(target.cell) || sample->state != target.state ||
        sample->idle_waiters != waiters || sample->weight > LONGEST_BLOCKED_SAMPLE_NS)
        flush_blocked(process, thread);
    if (sighting->frames) {
        thread->blocked_frames.count = 0;
        for (uint32_t at = 0; at < frame_count(sighting); at++)
            VECTOR_PUSH(&thread->blocked_frames, sighting->frames[at]);
        thread->blocked_complete = sighting->event.complete;
        send_fork_stack(process, thread, sighting, target);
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

void samples_add_observation(struct sampled_process *process, struct sampled_thread *thread,
                             const struct sighting *sighting, struct sampled_target target,
                             float waiters, uint64_t from)
{
    if (thread->opens && !thread->team_announced)
        announce_team(process, thread);
    bool blocked = sighting->event.kind != TRACE_RUNNABLE;
    if (blocked)
        add_blocked(process, thread, sighting, target, waiters, from);
    uint64_t queued_ns = sighting->event.times.queued_ns - thread->times.queued_ns;
    uint64_t queued = (uint64_t)((double)queued_ns * process->log->clock.ticks_per_ns);
    add_interval(process, thread,
                 (struct arena_state_interval){.from = from,
                                               .to = process->until,
                                               .off_cpu = blocked ? process->until - from : queued,
                                               .cell = ref_at(target.cell),
                                               .team = ref_at(thread->opener),
                                               .state = target.state,
                                               .switches = blocked ? SWITCHED_VOLUNTARILY
                                                                   : SWITCHED_BY_FORCE});
}

void samples_flush(const struct sampled_process *process, struct sampled_thread *thread)
{
    flush_blocked(process, thread);
    flush_interval(process, thread);
}
