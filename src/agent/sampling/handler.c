// Turns a trigger's signal into samples. It takes no lock and calls nothing that could.
#include "agent/sampling/sampler.h"

#include "agent/ledger/lifecycle.h"
#include "agent/modules/modules.h"
#include "agent/sampling/state.h"
#include "agent/thread.h"
#include "protocol/observe.h"

#include <sched.h>

enum { REST_FACTOR = 20, LONGEST_WALKS_PER_SECOND = 500 };

// One signal can yield several samples, all with the same stack.
struct interruption {
    struct agent_thread *self;
    const ucontext_t *context;
    bool observed;
    struct arena_sample sample;
};

static void observe(struct interruption *now)
{
    if (now->observed)
        return;
    now->observed = true;
    now->sample.cpu = (uint16_t)sched_getcpu();
    observe_thread(&agent.arena, &now->self->shared, &now->sample);

    struct stacks *stacks = &now->self->sampler->stacks;
    uint64_t low = (uintptr_t)now->context->uc_stack.ss_sp;
    stacks->target.signal_stack = (struct unwind_range){low, low + now->context->uc_stack.ss_size};
    struct unwind_registers registers;
    unwind_registers_from_context(&registers, now->context);
    stacks_walk(stacks, &registers);
    stacks->target.signal_stack = (struct unwind_range){0};
}

static void write_sample(struct interruption *now, enum sample_kind kind, uint64_t weight)
{
    observe(now);
    now->sample.kind = (uint8_t)kind;
    now->sample.weight = weight;
    stacks_write(&now->self->sampler->stacks, &now->self->shared.samples, &now->sample);
}

static bool is_resting(const struct interruption *now)
{
    return now->sample.time < now->self->sampler->rests_until;
}

// Walking a very deep stack can take longer than a period, and the program would never go on.
static void rest_after_deep_walk(const struct interruption *now)
{
    struct sampler *sampler = now->self->sampler;
    if (!now->observed || sampler->stacks.walked.count < STACK_MOST_FRAMES / 2)
        return;
    uint64_t end = agent_now();
    uint64_t longest = agent.session->ticks_per_second / LONGEST_WALKS_PER_SECOND;
    sampler->rests_until = end + REST_FACTOR * LESSER(end - now->sample.time, longest);
}

static void sample_time(struct interruption *now, enum sample_kind kind, uint64_t weight)
{
    if (weight == 0 || agent.session->paused)
        return;
    struct sampler *sampler = now->self->sampler;
    uint64_t *held = kind == SAMPLE_KERNEL ? &sampler->held_kernel : &sampler->held_user;
    *held += weight;
    if (is_resting(now))
        return;
    write_sample(now, kind, *held);
    *held = 0;
}

static void sample_events(struct interruption *now)
{
    struct sampler *sampler = now->self->sampler;
    for (unsigned at = 0; at < LESSER(agent.session->event_count, SESSION_MOST_EVENTS); at++) {
        const struct session_event *event = &agent.session->events[at];
        struct overflows overflows = triggers_take_overflows(&sampler->triggers, at);
        if (overflows.count == 0 || agent.session->paused)
            continue;
        observe(now);
        code_ref interrupted = sampler->stacks.walked.frames[0];
        if (event->precise)
            sampler->stacks.walked.frames[0] = modules_code_ref((void *)overflows.address);
        now->sample.event = (uint8_t)at;
        write_sample(now, SAMPLE_EVENT, overflows.count * event->period);
        sampler->stacks.walked.frames[0] = interrupted;
    }
}

static void sample_tick(struct interruption *now)
{
    struct sampler *sampler = now->self->sampler;
    sampler->weigher.needs_ticks = agent.session->paused || ledger_relies_on_signals(now->self);
    struct tick_weights weights = weigher_on_tick(&sampler->weigher, cpu_times_now());
    if (weights.skip > 0)
        triggers_skip_ticks(&sampler->triggers, weights.skip, sampler->weigher.tick);
    sample_time(now, SAMPLE_KERNEL, weights.kernel);
    sample_time(now, SAMPLE_USER, weights.user);
}

static void sample_task_clock(struct interruption *now)
{
    struct sampler *sampler = now->self->sampler;
    struct weigher *weigher = &sampler->weigher;
    // The samples of a pause are not kept, and so do not bring the rate down.
    if (agent.session->paused)
        weigher->samples_at_period = 0;
    uint64_t weight = weigher_on_task_clock(weigher);
    if (agent.session->rate_falls && agent.session->event_count == 0 &&
        weigher_has_ample_samples(weigher) &&
        triggers_change_period(&sampler->triggers, 2 * weigher->period))
        weight += weigher_slow_down(weigher);
    sample_time(now, SAMPLE_USER, weight);
}

void sampler_on_signal(struct agent_thread *self, const siginfo_t *info, const ucontext_t *context)
{
    struct sampler *sampler = self->sampler;
    if (!sampler || sampler->busy)
        return;
    if (triggers_forbidden()) {
        triggers_stop(&sampler->triggers);
        return;
    }
    struct interruption now = {.self = self, .context = context, .sample.time = agent_now()};
    if (info->si_code == SI_TIMER) {
        sample_tick(&now);
    } else {
        if (info->si_fd == sampler->triggers.task_clock_file)
            sample_task_clock(&now);
        if (!is_resting(&now))
            sample_events(&now);
    }
    rest_after_deep_walk(&now);
    ledger_on_sample(self);
    sampler_charge(self, now.sample.time);
}
