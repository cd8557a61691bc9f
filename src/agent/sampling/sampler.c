#include "agent/sampling/sampler.h"

#include "agent/modules/finder.h"
#include "agent/process/kernel.h"
#include "agent/process/session.h"
#include "agent/sampling/state.h"
#include "agent/thread.h"
#include "agent/threads/stack_bounds.h"
#include "base/hash.h"

// A little longer than asked for and different on each thread, so that no program keeps step.
static uint64_t period_for(uint32_t serial)
{
    enum { PARTS = 100000, LEAST_EXTRA = 1100, SPREAD = 900, LEAST_NS = 10000 };
    uint64_t asked = GREATER(1000000000 / GREATER(agent.session->rate_hz, 1), LEAST_NS);
    return asked + asked * (LEAST_EXTRA + hash_mix(serial) % SPREAD) / PARTS;
}

static uint64_t tick_length(void)
{
    struct timespec tick = {0};
    KERNEL(clock_getres, cpu_clock_of(0, CPU_TICKS_ALL), &tick);
    return (uint64_t)GREATER(tick.tv_nsec, 1000000);
}

void sampler_resume(struct agent_thread *self)
{
    struct sampler *sampler = self->sampler;
    if (!sampler)
        return;
    int saved_errno = errno;
    struct weigher *weigher = &sampler->weigher;
    sampler_set_busy(sampler, true);
    self->shared.trigger = triggers_start(&sampler->triggers, weigher->period, weigher->tick);
    weigher->has_task_clock = sampler->triggers.task_clock;
    weigher->sees_kernel = sampler->triggers.sees_kernel;
    weigher_start(weigher, cpu_times_now());
    sampler_set_busy(sampler, false);
    errno = saved_errno;
}

void sampler_stop(struct agent_thread *self)
{
    if (self->sampler)
        triggers_stop(&self->sampler->triggers);
}

void sampler_begin(struct agent_thread *self)
{
    struct sampler *sampler = self->sampler = kernel_map_private(NULL, sizeof *sampler);
    if (sampler) {
        struct unwind_range stack = {self->shared.stack_low, self->shared.stack_high};
        stacks_init(&sampler->stacks, stack, stack_first_pointer(stack));
        sampler->weigher.period = period_for(self->shared.serial);
        sampler->weigher.tick = tick_length();
        sampler_resume(self);
        counters_open(&sampler->counters);
    }
    bool wanted = agent.session->trigger != TRIGGER_NONE && !triggers_forbidden();
    if (wanted && self->shared.trigger == TRIGGER_NONE)
        agent_count_trouble(TROUBLE_NO_TRIGGER);
    else if (sampler && sampler->triggers.has_timer && !sampler->triggers.sees_kernel)
        agent_count_trouble(TROUBLE_OLD_KERNEL);
}

static void destroy(struct agent_thread *self)
{
    if (!self->sampler)
        return;
    triggers_deinit(&self->sampler->triggers);
    counters_close(&self->sampler->counters);
    KERNEL(munmap, self->sampler, sizeof *self->sampler);
    self->sampler = NULL;
}

void sampler_end(struct agent_thread *self)
{
    sampler_stop(self);
    destroy(self);
}

// The kernel gives a child neither timers nor perf's mappings.
void sampler_drop_inherited(struct agent_thread *inherited, bool close_files)
{
    if (inherited->sampler && !close_files)
        inherited->sampler->counters = (struct counters){0};
    destroy(inherited);
}

void sampler_report_opener(struct agent_thread *self, const struct arena_sample *record)
{
    struct sampler *sampler = self->sampler;
    if (!sampler || sampler->busy)
        return;
    finder_refresh();
    uint64_t began = agent_now();
    sampler_set_busy(sampler, true);
    struct arena_sample sample = *record;
    struct unwind_registers registers;
    unwind_registers_here(&registers);
    stacks_walk(&sampler->stacks, &registers);
    stacks_write(&sampler->stacks, &self->shared.samples, &sample);
    sampler_charge(self, began);
    sampler_set_busy(sampler, false);
}

// The kernel rewrites the event's page each time that the thread gets a CPU. A child that no
// wrapper saw does not inherit that page.
uint64_t sampler_switch_mark(const struct agent_thread *self)
{
    const volatile struct perf_event_mmap_page *page =
        self->sampler ? self->sampler->triggers.task_clock : NULL;
    if (!page || session_is_inherited())
        return 0;
    return (uint64_t)self->sampler->triggers.task_clock_changes << 32 | page->lock;
}

void sampler_book_events(struct agent_thread *self, struct arena_site_counters *cell)
{
    if (!self->sampler)
        return;
    if (!cell->events)
        cell->events = agent_ref(agent_allocate(SESSION_MOST_EVENTS * sizeof(uint64_t)));
    if (cell->events)
        counters_take(&self->sampler->counters, agent_record(cell->events));
}
