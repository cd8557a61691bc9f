#include "record/watch/rings.h"

#include "model/model.h"
#include "protocol/ring.h"
#include "record/watch/references.h"

#include <math.h>

// Draining takes no more than this, so that a busy writer cannot hold the recorder for ever.
static uint64_t unread_bytes(const struct arena_ring *ring)
{
    uint64_t unread = ring->written - ring->read;
    return unread <= ring->bytes ? unread : 0;
}

static double fill_of(const struct arena_ring *ring)
{
    return (double)unread_bytes(ring) / GREATER(ring->bytes, 1);
}

double rings_fill(const struct watched_thread *thread)
{
    return fmax(fill_of(&thread->shared->samples), fill_of(&thread->shared->intervals));
}

// Completes the new frames at the start of `frames` from the previous stack, and gives the depth.
static uint32_t join_stacks(struct watched_thread *thread, struct arena_sample *sample,
                            code_ref *frames)
{
    size_t kept = sample->kept_frames, depth = sample->new_frames;
    if (kept > thread->last_stack.count || kept + depth > STACK_MOST_FRAMES) {
        kept = 0;
        sample->complete = false;
    }
    thread->last_stack.count = kept;
    for (size_t at = depth; at > 0; at--)
        VECTOR_PUSH(&thread->last_stack, frames[at - 1]);
    while (kept > 0)
        frames[depth++] = thread->last_stack.items[--kept];
    return (uint32_t)depth;
}

// Registers are the program's data. They go straight to the model, and never into the spool.
static bool drain_registers(struct watched_process *process, struct arena_ring *ring,
                            const struct record *record)
{
    struct arena_registers taken;
    if (!ring_read(&process->arena, ring, &taken, sizeof taken))
        return false;
    references_report_modules(process);
    model_add_registers(process->context->stream->model, record, &taken);
    return true;
}

static void drain_samples(struct watched_process *process, struct watched_thread *thread)
{
    struct arena_ring *ring = &thread->shared->samples;
    code_ref frames[STACK_MOST_FRAMES];
    struct record record = record_about(RECORD_SAMPLE, process, thread);
    struct arena_sample *sample = &record.sample;
    record.frames = frames;
    for (size_t left = unread_bytes(ring) / sizeof *sample;
         left > 0 && ring_read(&process->arena, ring, sample, sizeof *sample); left--) {
        if (sample->kind == SAMPLE_REGISTERS && drain_registers(process, ring, &record))
            continue;
        if (sample->kind == SAMPLE_REGISTERS || sample->new_frames > STACK_MOST_FRAMES ||
            !ring_read(&process->arena, ring, frames, sample->new_frames * sizeof *frames)) {
            // Where the next record starts cannot be known.
            ring->read = ring->written;
            ring->dropped++;
            thread->last_stack.count = 0;
            return;
        }
        record_normalize(&record);
        if (sample->kind == SAMPLE_USER || sample->kind == SAMPLE_KERNEL)
            thread->sampled_ns += sample->weight;
        record.frame_count = join_stacks(thread, sample, frames);
        references_report_modules(process);
        references_report_team(process, sample->instance.team);
        stream_emit(process->context->stream, &record);
    }
}

static void drain_intervals(struct watched_process *process, struct watched_thread *thread)
{
    struct arena_ring *ring = &thread->shared->intervals;
    struct record record = record_about(RECORD_STATE_INTERVAL, process, thread);
    struct arena_state_interval *interval = &record.interval;
    arena_ref last_team = 0;
    for (size_t left = unread_bytes(ring) / sizeof *interval;
         left > 0 && ring_read(&process->arena, ring, interval, sizeof *interval); left--) {
        if (interval->team != last_team)
            references_report_team(process, interval->team);
        last_team = interval->team;
        stream_emit(process->context->stream, &record);
    }
}

void rings_drain(struct watched_process *process, struct watched_thread *thread)
{
    drain_samples(process, thread);
    drain_intervals(process, thread);
}
