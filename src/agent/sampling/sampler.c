#include "agent/sampling/sampler.h"

#include "agent/modules/finder.h"
#include "agent/process/kernel.h"
#include "agent/process/session.h"
#include "agent/sampling/state.h"
#include "agent/thread.h"
#include "agent/threads/stack_bounds.h"

// A first interval that ends in the kernel is repeated until one does not, so none is shorter.
enum { SHORTEST_INTERVAL_NS = 50000 };

// Starting and ending a task clock costs a brief thread more than all its samples do. So while
// threads come and go in quick succession, new ones have the timer alone.
enum { BRIEF_THREADS_IN_CHURN = 16, BRIEF_LIVES_PER_SECOND = 100 };

static _Atomic unsigned brief_threads; // Of those that ended last, in a row.
static _Atomic uint64_t last_thread_ended;

static bool is_brief(uint64_t from, uint64_t to)
{
    return to < from + agent.session->ticks_per_second / BRIEF_LIVES_PER_SECOND;
}

static void note_thread_end(const struct arena_thread *thread)
{
    unsigned before = is_brief(last_thread_ended, thread->ended) ? brief_threads : 0;
    brief_threads =
        is_brief(thread->began, thread->ended) ? LESSER(before + 1, BRIEF_THREADS_IN_CHURN) : 0;
    last_thread_ended = thread->ended;
}

static bool threads_churn(void)
{
    return brief_threads == BRIEF_THREADS_IN_CHURN && is_brief(last_thread_ended, agent_now());
}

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

void sampler_resume(struct agent_thread *self)
{
    struct sampler *sampler = self->sampler;
    if (!sampler)
        return;
    int saved_errno = errno;
    struct weigher *weigher = &sampler->weigher;
    sampler_set_busy(sampler, true);
    sampler_update_instants(sampler, agent_now());
    bool wants_task_clock = agent.session->trigger == TRIGGER_PERF && !threads_churn();
    self->shared.trigger =
        triggers_start(&sampler->triggers, wants_task_clock ? weigher->period : 0, weigher->tick);
    sampler->timer_waits = false;
    weigher->interval = 0;
    weigher->sees_kernel = sampler->triggers.sees_kernel;
    weigher_start(weigher, cpu_times_now());
    if (sampler->triggers.task_clock.runs)
        aim_at_first_instant(sampler);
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
    note_thread_end(&self->shared);
    sampler_stop(self);
    destroy(self);
}

// The kernel gives a child neither timers nor perf's mappings.
void sampler_drop_inherited(struct agent_thread *inherited, bool close_files)
{
    if (inherited->sampler && !close_files)
        inherited->sampler->counters = (struct counters){0};
    if (close_files)
        task_clocks_close_inherited();
    brief_threads = 0;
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
    if (!page || session_is_inherited())
        return 0;
    return page->lock;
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
