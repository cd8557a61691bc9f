// Turns a trigger's signal into samples. It takes no lock and calls nothing that could.
#include "agent/sampling/sampler.h"

#include "agent/ledger/lifecycle.h"
#include "agent/modules/modules.h"
#include "agent/sampling/state.h"
#include "agent/thread.h"
#include "protocol/observe.h"
#include "protocol/ring.h"

#include <sched.h>
#include <string.h>

enum { REST_FACTOR = 20, LONGEST_WALKS_PER_SECOND = 500, LONGEST_DELIVERY_NS = 100000 };

// One signal can yield several samples, all with the same stack.
struct interruption {
    struct agent_thread *self;
    const ucontext_t *context;
    uint64_t monotonic_ns;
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
// Each of Python's frames may take a system call.
static void rest_after_deep_walk(const struct interruption *now)
{
    struct sampler *sampler = now->self->sampler;
    const struct interpreted_stack *python = sampler->stacks.target.interpreted;
    bool is_deep = sampler->stacks.walked.count >= STACK_MOST_FRAMES / 2 ||
                   (python && python->is_read && python->count >= UNWIND_MOST_INTERPRETED / 4);
    if (!now->observed || !is_deep)
        return;
    uint64_t end = agent_now();
    uint64_t longest = agent.session->ticks_per_second / LONGEST_WALKS_PER_SECOND;
    sampler->rests_until = end + REST_FACTOR * LESSER(end - now->sample.time, longest);
}

// A thread on a stack of its own making, such as a coroutine's, has no known bounds. The signal's
// own frame may be on another stack, so nothing is read from below the stack pointer's page.
static void copy_frame(const struct agent_thread *self, struct arch_registers *registers)
{
    enum { SMALLEST_PAGE_BYTES = 4096 };
    uint64_t pointer = registers->general[ARCH_SP];
    if (pointer < self->shared.stack_low || pointer >= self->shared.stack_high)
        return;
    uint64_t first = pointer - ARCH_FRAME_BELOW_BYTES;
    uint32_t skipped = GREATER(first, pointer - pointer % SMALLEST_PAGE_BYTES) - first;
    registers->frame_first = skipped;
    registers->frame_end = LESSER(self->shared.stack_high - first, sizeof registers->frame);
    memcpy(registers->frame + skipped, (const void *)(first + skipped),
           registers->frame_end - skipped);
}

static void write_registers(const struct interruption *now, uint64_t instant_ns, uint64_t weight,
                            uint32_t pair_run_ns)
{
    const struct instants *instants = &now->self->sampler->instants;
    struct arena_sample head = {.kind = SAMPLE_REGISTERS,
                                .time = now->sample.time,
                                .weight = weight,
                                .segment_began = now->self->shared.position.segment_began,
                                .cell = now->self->shared.position.cell};
    code_ref code = now->observed ? now->self->sampler->stacks.walked.frames[0]
                                  : modules_code_ref(arch_context_pc(now->context));
    struct arena_registers body = {.instant = instants_number(instants, instant_ns),
                                   .code = code,
                                   .doublings = instants->doublings,
                                   .pair_run_ns = pair_run_ns};
    arch_context_registers(now->context, &body.registers);
    copy_frame(now->self, &body.registers);
    ring_write(&agent.arena, &now->self->shared.samples, &head, sizeof head, &body, sizeof body);
}

static bool found_work(const struct interruption *now)
{
    return now->observed && now->sample.state == STATE_WORK;
}

static void sample_time(struct interruption *now, enum sample_kind kind, uint64_t weight)
{
    if (weight == 0 || agent.session->paused)
        return;
    struct sampler *sampler = now->self->sampler;
    uint64_t *held = kind == SAMPLE_KERNEL ? &sampler->held_kernel : &sampler->held_user;
    *held += weight;
    ledger_on_sample(now->self, code_owner_of((uintptr_t)arch_context_pc(now->context)), weight,
                     now->sample.time);
    if (is_resting(now))
        return;
    write_sample(now, kind, *held);
    if (kind == SAMPLE_USER && found_work(now))
        write_registers(now, now->monotonic_ns, *held, 0);
    *held = 0;
}

static void sample_events(struct interruption *now)
{
    struct sampler *sampler = now->self->sampler;
    for (unsigned at = 0; at < LESSER(agent.session->event_count, SESSION_MOST_EVENTS); at++) {
        const struct session_event *event = &agent.session->events[at];
        struct overflows overflows = triggers_take_overflows(&sampler->triggers, at);
        if (overflows.occurrences == 0 || agent.session->paused)
            continue;
        observe(now);
        code_ref interrupted = sampler->stacks.walked.frames[0];
        if (event->precise)
            sampler->stacks.walked.frames[0] = modules_code_ref((void *)overflows.address);
        now->sample.event = (uint8_t)at;
        write_sample(now, SAMPLE_EVENT, overflows.occurrences);
        sampler->stacks.walked.frames[0] = interrupted;
    }
}

static void sample_tick(struct interruption *now)
{
    struct sample_weights weights = weigher_on_tick(&now->self->sampler->weigher, cpu_times_now(),
                                                    arch_context_follows_system_call(now->context));
    sample_time(now, SAMPLE_KERNEL, weights.kernel);
    sample_time(now, SAMPLE_USER, weights.user);
}

static void sample_task_clock(struct interruption *now)
{
    struct sampler *sampler = now->self->sampler;
    const struct aim *aim = &sampler->aim;
    if (!aim->pair_gap) {
        uint64_t weight =
            weigher_on_task_clock(&sampler->weigher, cpu_times_now(), aim->stands_for);
        sample_time(now, SAMPLE_USER, weight);
        return;
    }
    // A late signal means that the thread has been in the kernel or off its CPU meanwhile.
    bool on_time = now->monotonic_ns < aim->due + aim->pair_gap;
    if (on_time && observe_state(&now->self->shared.position) == STATE_WORK)
        write_registers(now, aim->pair_began, 0, aim->pair_gap);
}

// Where the clock can no longer be set, it goes on at its last interval, apart from the other
// threads. If that interval is too short to live with, the timer takes over.
static void keep_interval(struct agent_thread *self)
{
    struct sampler *sampler = self->sampler;
    sampler->aim = (struct aim){.stands_for = sampler->weigher.interval};
    uint64_t first_period = sampler->instants.period >> sampler->instants.doublings;
    if (sampler->weigher.interval >= GREATER(first_period / 2, LONGEST_PAIR_GAP_NS))
        return;
    task_clock_stop(&sampler->triggers.task_clock);
    sampler->weigher.interval = 0;
    self->shared.trigger = TRIGGER_TIMER;
}

// The timer's clock advances by whole ticks, so it takes one more to be sure that the task clock's
// signal is overdue. The ledger wants frequent signals while it estimates dense calls.
static void set_timer(struct agent_thread *self, uint64_t interval)
{
    struct sampler *sampler = self->sampler;
    const struct weigher *weigher = &sampler->weigher;
    bool waits = !weigher_watches_ticks(weigher) &&
                 !(weigher->period > 2 * weigher->tick && ledger_relies_on_signals(self));
    if (waits || sampler->timer_waits)
        triggers_set_timer(&sampler->triggers, waits ? interval + weigher->tick : 0, weigher->tick);
    sampler->timer_waits = waits;
}

// Setting the task clock comes last, so that the program runs for all of a pair's gap.
static void aim_triggers(const struct interruption *now)
{
    struct sampler *sampler = now->self->sampler;
    const struct instants *instants = &sampler->instants;
    uint64_t time = clock_nanoseconds(CLOCK_MONOTONIC);
    struct aim aim = {.pair_began = now->monotonic_ns};
    if (found_work(now))
        aim.pair_gap = instants_pair_gap(instants, now->monotonic_ns);
    uint64_t sampled_at = sampler->aim.pair_gap ? sampler->aim.pair_began : now->monotonic_ns;
    uint64_t instant = instants_next(instants, sampled_at);
    // A signal or a handler that was held up has let that instant pass.
    if (instant < time + instants->period / 4)
        instant = instants_next(instants, sampled_at = time);
    aim.stands_for = instant - sampled_at;
    set_timer(now->self, instant - time);

    time = clock_nanoseconds(CLOCK_MONOTONIC);
    aim.due = aim.pair_gap ? time + aim.pair_gap : GREATER(instant, time + instants->period / 8);
    if (!task_clock_set(&sampler->triggers.task_clock, aim.due - time)) {
        keep_interval(now->self);
        set_timer(now->self, sampler->weigher.interval);
        return;
    }
    sampler->aim = aim;
    sampler->weigher.interval = aim.due - time;
}

// A signal that comes before it is due was raised before the clock was last set.
static bool is_from_task_clock(const struct interruption *now, const siginfo_t *info)
{
    const struct sampler *sampler = now->self->sampler;
    const struct task_clock *clock = &sampler->triggers.task_clock;
    return info->si_code != SI_TIMER && clock->runs && !clock->is_paused &&
           info->si_fd == clock->file && now->monotonic_ns >= sampler->aim.due;
}

// The interrupt and the signal's delivery cost more than the handler does, above all in a virtual
// machine. They show in how late the task clock's signal comes, unless the thread has been off its
// CPU. The timer's signals are taken to cost the same.
static void charge_delivery(const struct interruption *now, bool from_task_clock)
{
    static _Atomic uint64_t usual_ns;
    uint64_t ns = atomic_load_explicit(&usual_ns, memory_order_relaxed);
    uint64_t late_ns = now->monotonic_ns - now->self->sampler->aim.due;
    if (from_task_clock && late_ns < LONGEST_DELIVERY_NS) {
        // Threads share the estimate's cache line, so it is only written when it is well off.
        if (late_ns > 2 * ns || 2 * late_ns < ns)
            atomic_store_explicit(&usual_ns, ns ? (3 * ns + late_ns) / 4 : late_ns,
                                  memory_order_relaxed);
        ns = late_ns;
    }
    now->self->shared.sampler_ticks += ns * agent.session->ticks_per_second / 1000000000;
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
    struct interruption now = {.self = self,
                               .context = context,
                               .monotonic_ns = clock_nanoseconds(CLOCK_MONOTONIC),
                               .sample.time = agent_now()};
    sampler_update_instants(sampler, now.sample.time);
    bool from_task_clock = is_from_task_clock(&now, info);
    charge_delivery(&now, from_task_clock);
    if (from_task_clock)
        sample_task_clock(&now);
    if (info->si_code == SI_TIMER) {
        sample_tick(&now);
        if (sampler->triggers.task_clock.is_paused)
            sampler_review_pause(self, now.sample.time);
        set_timer(self, sampler->weigher.interval);
    } else if (!is_resting(&now)) {
        sample_events(&now);
    }
    rest_after_deep_walk(&now);
    if (agent.session->kernel_is_unsampled)
        kernel_time_on_signal(self, now.sample.time);
    ledger_on_signal(self);
    if (from_task_clock)
        aim_triggers(&now);
    sampler_charge(self, now.sample.time);
}
