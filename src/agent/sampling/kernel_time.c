// Time in a kernel so old that it cannot be sampled.
//
// Such a kernel still counts the ticks that find a thread in it. The thread reads that count at its
// first transition or signal after each tick, so the tick fell into the state interval that it is
// in, however short that is. The result is a sample with a cell and a state, but no stack.
//
// Reading takes a system call, so the thread only looks from just before its next tick is due. It
// learns that time from its own last tick, since each CPU may take its ticks at a time of its own.
#include "agent/sampling/sampler.h"

#include "agent/sampling/state.h"
#include "protocol/observe.h"

#include <sched.h>

enum {
    // A tick may come earlier than the last one suggests, by one part in so many of its period.
    TICK_JITTER_SHARE = 32,
    // A thread that was off its CPU gets no tick, and looks in vain until the next.
    MOST_LOOKS_PER_SECOND = 200000,
};

static void write_unplaced(struct agent_thread *self, struct arena_sample *sample)
{
    struct stacks *stacks = &self->sampler->stacks;
    sample->cpu = (uint16_t)sched_getcpu();
    stacks->walked.count = 0;
    stacks->walked.complete = true;
    if (!agent.session->paused)
        stacks_write(stacks, &self->shared.samples, sample);
}

void kernel_time_on_signal(struct agent_thread *self, uint64_t now)
{
    struct weigher *weigher = &self->sampler->weigher;
    struct arena_sample sample = {.kind = SAMPLE_KERNEL,
                                  .time = now,
                                  .weight = weigher_take_kernel_time(weigher, weigher->seen)};
    if (sample.weight == 0)
        return;
    observe_thread(&agent.arena, &self->shared, &sample);
    write_unplaced(self, &sample);
}

// The ledger may be booking an interval that has passed, so what other threads do now says nothing
// about it, and the sample takes no blame.
static void write_at_position(struct agent_thread *self, uint64_t weight)
{
    const struct arena_position *position = &self->shared.position;
    struct arena_sample sample = {.kind = SAMPLE_KERNEL,
                                  .time = agent_now(),
                                  .weight = weight,
                                  .cell = position->cell,
                                  .state = position->state};
    struct arena_team *team = agent_record(position->instance.team);
    if (team && sample.state == STATE_WORK) {
        sample.instance = position->instance;
        sample.segment_began = position->segment_began;
        self->ledger.member.segment.is_observed = true;
        atomic_store_explicit(&team->sampled, 1, memory_order_relaxed);
    }
    write_unplaced(self, &sample);
}

bool sampler_expects_tick(const struct agent_thread *self, uint64_t now)
{
    return self->sampler && now >= self->sampler->tick_watch.next_look;
}

// A new tick has come since the last look. If that was long ago, the time of the next one is
// unsure, and the looks start early.
static bool look_for_tick(struct sampler *sampler, uint64_t own_ticks, uint64_t now)
{
    struct tick_watch *watch = &sampler->tick_watch;
    uint64_t per_second = agent.session->ticks_per_second;
    uint64_t period = sampler->weigher.tick * per_second / 1000000000;
    bool found = own_ticks != watch->own_ticks;
    uint64_t wait =
        found ? period - period / TICK_JITTER_SHARE - LESSER(now - watch->last_look, period / 2)
              : per_second / MOST_LOOKS_PER_SECOND;
    *watch = (struct tick_watch){own_ticks, now, now + wait};
    return found;
}

void sampler_report_kernel_time(struct agent_thread *self)
{
    struct sampler *sampler = self->sampler;
    if (!sampler || sampler->busy)
        return;
    uint64_t began = agent_now(), all = cpu_clock_read(0, CPU_TICKS_ALL);
    if (!look_for_tick(sampler, all, began) || !sampler->triggers.has_timer)
        return;
    if (all <= cpu_clock_read(0, CPU_TICKS_USER) + sampler->weigher.seen.kernel_ticks)
        return;
    sampler_set_busy(sampler, true);
    uint64_t weight = weigher_take_kernel_time(&sampler->weigher, cpu_times_now());
    if (weight > 0)
        write_at_position(self, weight);
    sampler_charge(self, began);
    sampler_set_busy(sampler, false);
}
