#include "agent/sampling/sampler.h"

#include "agent/modules/finder.h"
#include "agent/process/kernel.h"
#include "agent/process/session.h"
#include "agent/sampling/state.h"
#include "agent/thread.h"
#include "agent/threads/stack_bounds.h"

// A first interval that ends in the kernel is repeated until one does not, so none is shorter.
enum { SHORTEST_INTERVAL_NS = 50000 };

// A task clock adds to each context switch, by tens of microseconds in a virtual machine. A thread
// that starts brief ones in quick succession switches for each, and so pauses its own meanwhile.
enum { STARTS_BEFORE_PAUSE = 16, QUICK_STARTS_PER_SECOND = 1000, LULLS_PER_SECOND = 50 };

static uint64_t tick_length(void)
{
    struct timespec tick = {0};
    KERNEL(clock_getres, cpu_clock_of(0, CPU_TICKS_ALL), &tick);
    return (uint64_t)GREATER(tick.tv_nsec, 1000000);
}

// The first instant comes after half a period on average and weighs a whole one, which makes up for
// the time after the last. So a thread has its due even if it is shorter than a period.
static void aim_at_first_instant(struct sampler *sampler)
{
    uint64_t now = clock_nanoseconds(CLOCK_MONOTONIC), period = sampler->instants.period;
    uint64_t due = instants_first_after(&sampler->instants, now + SHORTEST_INTERVAL_NS);
    bool is_set = task_clock_set(&sampler->triggers.task_clock, due - now);
    sampler->aim = (struct aim){.due = is_set ? due : now, .stands_for = period};
    sampler->weigher.interval = is_set ? due - now : period;
}

// A task clock costs a brief thread more than all its samples do, so it has the timer alone. That
// fires on whichever thread a tick finds, which is fair to threads of any length. Such a thread is
// also new, so its clocks need not be read.
static void start(struct agent_thread *self, bool is_brief)
{
    struct sampler *sampler = self->sampler;
    int saved_errno = errno;
    struct weigher *weigher = &sampler->weigher;
    sampler_set_busy(sampler, true);
    sampler_update_instants(sampler, agent_now());
    bool wants_task_clock = agent.session->trigger == TRIGGER_PERF && !is_brief;
    self->shared.trigger =
        triggers_start(&sampler->triggers, wants_task_clock ? weigher->period : 0, weigher->tick);
    sampler->timer_waits = false;
    weigher->interval = 0;
    weigher->sees_kernel = sampler->triggers.sees_kernel;
    weigher_start(weigher, is_brief ? (struct cpu_times){0} : cpu_times_now());
    if (sampler->triggers.task_clock.runs)
        aim_at_first_instant(sampler);
    sampler_set_busy(sampler, false);
    errno = saved_errno;
}

void sampler_resume(struct agent_thread *self)
{
    if (self->sampler)
        start(self, false);
}

void sampler_note_brief_thread(struct agent_thread *self)
{
    struct sampler *sampler = self->sampler;
    if (!sampler || sampler->busy)
        return;
    uint64_t now = agent_now();
    bool is_quick = now < sampler->started_thread_at +
                              agent.session->ticks_per_second / QUICK_STARTS_PER_SECOND;
    sampler->started_thread_at = now;
    sampler->started_in_a_row = is_quick ? sampler->started_in_a_row + 1 : 0;
    struct task_clock *clock = &sampler->triggers.task_clock;
    struct weigher *weigher = &sampler->weigher;
    // Whoever asks for a rate above the tick's wants every sample.
    if (sampler->started_in_a_row != STARTS_BEFORE_PAUSE || !clock->runs || clock->is_paused ||
        !sampler->triggers.has_timer || weigher->period < weigher->tick)
        return;
    sampler_set_busy(sampler, true);
    if (task_clock_pause(clock, true)) {
        weigher->interval = 0;
        weigher_start(weigher, cpu_times_now());
        triggers_set_timer(&sampler->triggers, 0, weigher->tick);
        sampler->timer_waits = false;
    }
    sampler_set_busy(sampler, false);
}

void sampler_review_pause(struct agent_thread *self, uint64_t now)
{
    struct sampler *sampler = self->sampler;
    if (now < sampler->started_thread_at + agent.session->ticks_per_second / LULLS_PER_SECOND)
        return;
    if (!task_clock_pause(&sampler->triggers.task_clock, false)) {
        task_clock_stop(&sampler->triggers.task_clock);
        self->shared.trigger = TRIGGER_TIMER;
        return;
    }
    weigher_start(&sampler->weigher, cpu_times_now());
    aim_at_first_instant(sampler);
}

void sampler_stop(struct agent_thread *self)
{
    if (self->sampler)
        triggers_stop(&self->sampler->triggers);
}

static struct sampler *create(void)
{
    struct sampler *sampler = kernel_map_private(NULL, sizeof *sampler);
    if (sampler)
        sampler->weigher.tick = tick_length();
    return sampler;
}

void sampler_begin(struct agent_thread *self, int32_t tid, bool is_brief)
{
    if (!self->sampler)
        self->sampler = create();
    struct sampler *sampler = self->sampler;
    if (sampler) {
        struct unwind_range stack = {self->shared.stack_low, self->shared.stack_high};
        stacks_init(&sampler->stacks, stack, stack_first_pointer(stack));
        sampler->triggers.tid = tid;
        start(self, is_brief);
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

void sampler_vacate(struct agent_thread *self)
{
    struct sampler *sampler = self->sampler;
    if (!sampler)
        return;
    triggers_stop(&sampler->triggers);
    triggers_deinit(&sampler->triggers);
    counters_close(&sampler->counters);
    sampler->triggers = (struct triggers){0};
    sampler->counters = (struct counters){0};
}

uint64_t sampler_kernel_ticks_ns(const struct agent_thread *self)
{
    return self->sampler ? self->sampler->weigher.seen.kernel_ticks : 0;
}

// The kernel gives a child neither timers nor perf's mappings.
void sampler_drop_inherited(struct agent_thread *inherited, bool close_files)
{
    if (inherited->sampler && !close_files)
        inherited->sampler->counters = (struct counters){0};
    if (close_files)
        task_clocks_close_inherited();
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
        self->sampler ? self->sampler->triggers.task_clock.page : NULL;
    if (!page || self->sampler->triggers.task_clock.is_paused || session_is_inherited())
        return 0;
    return page->lock;
}

void sampler_book_events(struct agent_thread *self, struct arena_site_counters *cell)
{
    if (!self->sampler)
        return;
    if (!cell->events)
        cell->events =
            agent_ref(agent_allocate(SESSION_MOST_EVENTS * sizeof(struct event_reading)));
    if (cell->events)
        counters_take(&self->sampler->counters, agent_record(cell->events));
}
