// A thread's sampler, in private memory: shared by the code that sets it up and by the handler.
#pragma once

#include "agent/sampling/counters.h"
#include "agent/sampling/instants.h"
#include "agent/sampling/stacks.h"
#include "agent/sampling/triggers.h"
#include "agent/sampling/weights.h"
#include "agent/thread.h"
#include "agent/threads/usage.h"

// What the task clock's next signal is for. Times are nanoseconds of CLOCK_MONOTONIC.
struct aim {
    uint64_t due;        // The signal comes later if the thread is off its CPU meanwhile.
    uint64_t stands_for; // Its weight, before corrections.
    uint32_t pair_gap;   // Not 0 if it ends a pair,
    uint64_t pair_began; // whose first sample was taken at this time.
};

// The last of the kernel's ticks that kernel_time.c has dealt with.
struct tick_watch {
    uint64_t own_ticks;            // By the thread's CPU_TICKS_ALL.
    uint64_t last_look, next_look; // At that clock; on the run's stopwatch.
};

struct sampler {
    volatile bool busy; // The interrupted code is using the sampler.
    uint64_t last_cost;
    uint64_t rests_until;            // After a costly walk, no other begins before this time.
    uint64_t held_user, held_kernel; // Weight from that rest, for the next sample.
    bool timer_waits;                // The timer is set to let ticks pass.
    uint64_t started_thread_at;      // When this thread last started a brief one,
    unsigned started_in_a_row;       // and how many it has so started in quick succession.
    struct tick_watch tick_watch;
    struct instants instants;
    struct aim aim;
    struct triggers triggers;
    struct weigher weigher;
    struct counters counters;
    struct stacks stacks;
};

// For the timer's signal, while the task clock is paused: lets it go on once it is cheap again.
void sampler_review_pause(struct agent_thread *self, uint64_t now);

// At the end of a signal, where the kernel is unsampled. The stack that was walked is lost.
void kernel_time_on_signal(struct agent_thread *self, uint64_t now);

static inline void sampler_set_busy(struct sampler *sampler, bool busy)
{
    atomic_signal_fence(memory_order_seq_cst);
    sampler->busy = busy;
    atomic_signal_fence(memory_order_seq_cst);
}

// Brings the sequence of instants up to a time on the run's stopwatch.
static inline void sampler_update_instants(struct sampler *sampler, uint64_t ticks)
{
    const struct session *session = agent.session;
    uint64_t age_s = (ticks - session->snapshots.origin) / GREATER(session->ticks_per_second, 1);
    sampler->instants = instants_at_age(session->rate_hz, session->rate_thins, age_s);
    sampler->weigher.period = sampler->instants.period;
}

// Books the sampler's own time. What took over a millisecond was preempted, and counts as before.
static inline void sampler_charge(struct agent_thread *self, uint64_t began)
{
    uint64_t cost = agent_now() - began;
    if (cost < agent.session->ticks_per_second / 1000)
        self->sampler->last_cost = cost;
    self->shared.sampler_ticks += self->sampler->last_cost;
}

static inline struct cpu_times cpu_times_now(void)
{
    uint64_t user = cpu_clock_read(0, CPU_TICKS_USER);
    uint64_t all = cpu_clock_read(0, CPU_TICKS_ALL);
    return (struct cpu_times){cpu_clock_read(0, CPU_EXACT), user, all - user};
}
