#include "agent/sampling/triggers.h"

#include "agent/agent.h"
#include "agent/process/descriptors.h"
#include "agent/sampling/perf.h"
#include "agent/signals/masks.h"
#include "agent/threads/usage.h"

#include <sys/auxv.h>

// Its address marks the timer's signals.
static char timer_mark;
static _Atomic bool forbidden;

static size_t page_bytes(void)
{
    return getauxval(AT_PAGESZ);
}

void triggers_set_timer(const struct triggers *triggers, uint64_t wait_ns, uint64_t tick_ns)
{
    // Stolen time makes some ticks count for less.
    uint64_t any_tick_ns = tick_ns / 4, first_ns = wait_ns + any_tick_ns;
    struct itimerspec setting = {
        .it_interval.tv_nsec = (long)any_tick_ns,
        .it_value = {(time_t)(first_ns / 1000000000), (long)(first_ns % 1000000000)}};
    if (triggers->has_timer)
        KERNEL(timer_settime, triggers->timer, 0, &setting, NULL);
}

static void start_timer(struct triggers *triggers, uint64_t tick_ns)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SAMPLE_SIGNAL,
                             .sigev_value.sival_ptr = &timer_mark};
    event._sigev_un._tid = triggers->tid;
    triggers->sees_kernel = !agent.session->kernel_is_unsampled;
    clockid_t clock = cpu_clock_of(0, triggers->sees_kernel ? CPU_TICKS_ALL : CPU_TICKS_USER);
    triggers->has_timer = KERNEL(timer_create, clock, &event, &triggers->timer) == 0;
    triggers_set_timer(triggers, 0, tick_ns);
}

static void start_event(struct perf_event_mmap_page **rings, const struct session_event *event)
{
    for (unsigned kind = 0; kind < LESSER(event->core_kinds, MOST_CORE_KINDS); kind++) {
        struct perf_event_attr attributes = event_attributes(event, kind);
        attributes.sample_type |= PERF_SAMPLE_IP;
        attributes.wakeup_events = 1;
        int file = perf_open(attributes);
        if (!(rings[kind] = perf_raise_signals(file, 2 * page_bytes())))
            agent_count_trouble(TROUBLE_NO_EVENT);
        KERNEL(close, file);
    }
    if (event->misses_cores)
        agent_count_trouble(TROUBLE_PARTLY_SAMPLED);
}

static void start_perf(struct triggers *triggers, uint64_t interval_ns)
{
    GUARD_DESCRIPTORS(guard);
    if (!guard.granted)
        return;
    int file = interval_ns ? task_clock_start(&triggers->task_clock, interval_ns) : -1;
    for (unsigned at = 0; at < LESSER(agent.session->event_count, SESSION_MOST_EVENTS); at++)
        if (agent.session->events[at].period != 0)
            start_event(triggers->events[at], &agent.session->events[at]);
    KERNEL(close, file);
}

enum trigger triggers_start(struct triggers *triggers, uint64_t interval_ns, uint64_t tick_ns)
{
    if (forbidden)
        return TRIGGER_NONE;
    if (interval_ns || agent.session->event_count > 0)
        start_perf(triggers, interval_ns);
    if (agent.session->trigger != TRIGGER_NONE)
        start_timer(triggers, tick_ns);
    if (triggers->task_clock.runs)
        return TRIGGER_PERF;
    return triggers->has_timer ? TRIGGER_TIMER : TRIGGER_NONE;
}

void triggers_deinit(struct triggers *triggers)
{
    task_clock_deinit(&triggers->task_clock);
}

void triggers_stop(struct triggers *triggers)
{
    task_clock_stop(&triggers->task_clock);
    // A signal can arrive between any two of these calls, and must find nothing to read.
    struct triggers stopped = *triggers;
    *triggers = (struct triggers){.tid = stopped.tid, .task_clock = stopped.task_clock};
    atomic_signal_fence(memory_order_seq_cst);
    if (stopped.has_timer)
        KERNEL(timer_delete, stopped.timer);
    for (unsigned at = 0; at < SESSION_MOST_EVENTS; at++)
        for (unsigned kind = 0; kind < MOST_CORE_KINDS; kind++)
            if (stopped.events[at][kind])
                KERNEL(munmap, stopped.events[at][kind], 2 * page_bytes());
}

void triggers_forbid(void)
{
    forbidden = true;
    agent_count_trouble(TROUBLE_SIGNAL_TAKEN);
}

bool triggers_forbidden(void)
{
    return forbidden;
}

// A socket's urgent data comes as SI_KERNEL.
bool triggers_sent(const siginfo_t *info)
{
    return info->si_code == POLL_IN ||
           (info->si_code == SI_TIMER && info->si_value.sival_ptr == &timer_mark);
}

static void drain_ring(struct perf_event_mmap_page *ring, const struct session_event *event,
                       struct overflows *overflows)
{
    size_t words = page_bytes() / sizeof(uint64_t);
    const uint64_t *data = (const uint64_t *)ring + words;
    uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) / sizeof *data;
    for (uint64_t at = ring->data_tail / sizeof *data; at < head;) {
        union {
            uint64_t word;
            struct perf_event_header header;
        } first = {data[at % words]};
        if (first.header.type == PERF_RECORD_SAMPLE) {
            overflows->address = data[(at + 1) % words];
            overflows->occurrences += event->adapts ? data[(at + 2) % words] : event->period;
        }
        at += GREATER(first.header.size / sizeof *data, 1);
    }
    __atomic_store_n(&ring->data_tail, head * sizeof *data, __ATOMIC_RELEASE);
}

// The kernel writes these times whenever it gives the event a counter.
static bool has_lacked_a_counter(struct perf_event_mmap_page *const *rings)
{
    enum { LEAST_MISSED_NS = 10000000, LEAST_MISSED_ONE_IN = 20 };
    uint64_t enabled = 0, running = 0;
    for (unsigned kind = 0; kind < MOST_CORE_KINDS && rings[kind]; kind++) {
        enabled = GREATER(enabled, rings[kind]->time_enabled);
        running += rings[kind]->time_running;
    }
    return enabled > running + GREATER(enabled / LEAST_MISSED_ONE_IN, LEAST_MISSED_NS);
}

struct overflows triggers_take_overflows(struct triggers *triggers, unsigned event)
{
    struct overflows overflows = {0};
    struct perf_event_mmap_page **rings = triggers->events[event];
    for (unsigned kind = 0; kind < MOST_CORE_KINDS; kind++)
        if (rings[kind])
            drain_ring(rings[kind], &agent.session->events[event], &overflows);
    if (!triggers->lacked_a_counter && has_lacked_a_counter(rings)) {
        triggers->lacked_a_counter = true;
        agent_count_trouble(TROUBLE_PARTLY_SAMPLED);
    }
    return overflows;
}
