#include "outside/samples.h"

enum { LONGEST_BLOCKED_SAMPLE_NS = 20000000 };

// For --delay and --duration.
static bool is_wanted(const struct sampled_image *image, uint64_t time)
{
    const struct record_options *options = image->options;
    double at_s = (double)run_clock_ns(&image->log->clock, image->log->probes.origin, time) / 1e9;
    return options->pid ||
           (at_s >= options->delay_s &&
            (options->duration_s == 0 || at_s < options->delay_s + options->duration_s));
}

static void send_sample(const struct sampled_image *image, const struct sampled_thread *thread,
                        const struct arena_sample *sample, const code_ref *frames, size_t count)
{
    struct record record = thread_record_of(RECORD_SAMPLE, image, thread);
    record.sample = *sample;
    record.frames = frames;
    record.frame_count = count;
    if (is_wanted(image, sample->time))
        stream_emit(image->log->stream, &record);
}

static struct sampled_region *region_at(const struct sampled_image *image,
                                        const struct sampled_thread *thread,
                                        struct sampled_target target)
{
    int32_t region = thread->cells.items[target.cell].region;
    return region == NO_REGION ? NULL : &image->regions.items[region];
}

static struct arena_sample describe(const struct sampled_image *image,
                                    const struct sampled_thread *thread,
                                    struct sampled_target target, uint64_t time)
{
    struct arena_sample sample = {.time = time, .cell = ref_at(target.cell), .state = target.state};
    const struct sampled_region *region = region_at(image, thread, target);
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
static void send_opening_stack(struct sampled_image *image, struct sampled_thread *thread,
                               const struct sighting *sighting, struct sampled_target target)
{
    struct sampled_region *region = region_at(image, thread, target);
    if (!region || sighting->reading.where != WHERE_OPENER)
        return;
    region->instance_begin = sighting->event.time;
    struct arena_sample sample = describe(image, thread, target, sighting->event.time);
    sample.kind = SAMPLE_INSTANCE;
    sample.cell = ref_at(thread->cells.items[target.cell].region_cell);
    sample.complete = sighting->event.complete;
    uint32_t depth = sighting->reading.fork_depth;
    send_sample(image, thread, &sample, sighting->frames + depth, frame_count(sighting) - depth);
}

void samples_add_running(struct sampled_image *image, struct sampled_thread *thread,
                         const struct sighting *sighting, struct sampled_target target,
                         float waiters)
{
    const struct trace_event *event = &sighting->event;
    send_opening_stack(image, thread, sighting, target);
    struct arena_sample sample = describe(image, thread, target, event->time);
    sample.kind = event->in_kernel ? SAMPLE_KERNEL : SAMPLE_USER;
    sample.weight = event->weight_ns;
    sample.cpu = event->cpu;
    sample.complete = event->complete;
    sample.idle_waiters = waiters;
    if (sample.weight > 0)
        send_sample(image, thread, &sample, sighting->frames, frame_count(sighting));
}

static void flush_blocked(const struct sampled_image *image, struct sampled_thread *thread)
{
    if (thread->blocked.weight > 0)
        send_sample(image, thread, &thread->blocked, thread->blocked_frames.items,
                    thread->blocked_frames.count);
    thread->blocked.weight = 0;
}

static void add_blocked(struct sampled_image *image, struct sampled_thread *thread,
                        const struct sighting *sighting, struct sampled_target target,
                        float waiters, uint64_t from)
{
    struct arena_sample *sample = &thread->blocked;
    if (sighting->frames || sample->cell != ref_at(target.cell) || sample->state != target.state ||
        sample->idle_waiters != waiters || sample->weight > LONGEST_BLOCKED_SAMPLE_NS)
        flush_blocked(image, thread);
    if (sighting->frames) {
        thread->blocked_frames.count = 0;
        for (uint32_t at = 0; at < frame_count(sighting); at++)
            VECTOR_PUSH(&thread->blocked_frames, sighting->frames[at]);
        thread->blocked_complete = sighting->event.complete;
        send_opening_stack(image, thread, sighting, target);
    }
    if (sample->weight == 0) {
        *sample = describe(image, thread, target, image->until);
        sample->kind = SAMPLE_BLOCKED;
        sample->complete = thread->blocked_complete;
        sample->idle_waiters = waiters;
    }
    sample->weight += run_clock_ns(&image->log->clock, from, image->until);
}

static void flush_stretch(const struct sampled_image *image, struct sampled_thread *thread)
{
    struct record record = thread_record_of(RECORD_STRETCH, image, thread);
    record.stretch = thread->stretch;
    if (thread->stretch.to > thread->stretch.from)
        stream_emit(image->log->stream, &record);
    thread->stretch = (struct arena_stretch){0};
}

static void add_stretch(const struct sampled_image *image, struct sampled_thread *thread,
                        struct arena_stretch next)
{
    struct arena_stretch *stretch = &thread->stretch;
    if (stretch->to == next.from && stretch->cell == next.cell && stretch->state == next.state &&
        stretch->team == next.team && stretch->switches == next.switches) {
        stretch->to = next.to;
        stretch->off_cpu += next.off_cpu;
        return;
    }
    flush_stretch(image, thread);
    *stretch = next;
}

static void announce_team(const struct sampled_image *image, struct sampled_thread *opener)
{
    struct record record = thread_record_of(RECORD_TEAM, image, opener);
    record.team.ref = ref_at(opener->opener);
    stream_emit(image->log->stream, &record);
    opener->team_announced = true;
}

void samples_add_look(struct sampled_image *image, struct sampled_thread *thread,
                      const struct sighting *sighting, struct sampled_target target, float waiters,
                      uint64_t from)
{
    if (thread->opens && !thread->team_announced)
        announce_team(image, thread);
    bool blocked = sighting->event.kind != TRACE_RUNNABLE;
    if (blocked)
        add_blocked(image, thread, sighting, target, waiters, from);
    uint64_t queued_ns = sighting->event.times.queued_ns - thread->times.queued_ns;
    uint64_t queued = (uint64_t)((double)queued_ns * image->log->clock.ticks_per_ns);
    add_stretch(
        image, thread,
        (struct arena_stretch){.from = from,
                               .to = image->until,
                               .off_cpu = blocked ? image->until - from : queued,
                               .cell = ref_at(target.cell),
                               .team = ref_at(thread->opener),
                               .state = target.state,
                               .switches = blocked ? SWITCHED_VOLUNTARILY : SWITCHED_BY_FORCE});
}

void samples_flush(const struct sampled_image *image, struct sampled_thread *thread)
{
    flush_blocked(image, thread);
    flush_stretch(image, thread);
}
