// Time in a kernel so old that it cannot be sampled.
//
// Such a kernel still counts the ticks that find a thread in it. The thread reads that count at its
// first transition or signal after each tick, so the tick fell into the state interval that it is
// in, however short that is. The coarse clock, which moves on each tick and needs no system call,
// says when to read. The result is a sample with a cell and a state, but no stack.
#include "agent/sampling/sampler.h"

#include "agent/sampling/state.h"
#include "protocol/observe.h"

#include <sched.h>

// Another CPU may move the coarse clock a moment before this one takes its own tick. But a thread
// that was off its CPU gets none.
enum { MOST_LOOKS = 4 };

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

bool sampler_has_new_tick(const struct agent_thread *self)
{
    return self->sampler &&
           clock_nanoseconds(CLOCK_MONOTONIC_COARSE) != self->sampler->tick_watch.coarse_ns;
}

void sampler_report_kernel_time(struct agent_thread *self)
{
    struct sampler *sampler = self->sampler;
    if (!sampler_has_new_tick(self) || sampler->busy)
        return;
    struct tick_watch *watch = &sampler->tick_watch;
    uint64_t coarse_ns = clock_nanoseconds(CLOCK_MONOTONIC_COARSE);
    uint64_t user = cpu_clock_read(0, CPU_TICKS_USER), all = cpu_clock_read(0, CPU_TICKS_ALL);
    if (all == watch->own_ticks && ++watch->looks < MOST_LOOKS)
        return;
    *watch = (struct tick_watch){coarse_ns, all, 0};
    if (all - user <= sampler->weigher.seen.kernel_ticks || !sampler->triggers.has_timer)
        return;
    uint64_t began = agent_now();
    sampler_set_busy(sampler, true);
    uint64_t weight = weigher_take_kernel_time(&sampler->weigher, cpu_times_now());
    if (weight > 0)
        write_at_position(self, weight);
    sampler_charge(self, began);
    sampler_set_busy(sampler, false);
}
