#include "agent/sampling/triggers.h"

#include "agent/agent.h"
#include "agent/process/descriptors.h"
#include "agent/process/text.h"
#include "agent/sampling/perf.h"
#include "agent/signals/masks.h"
#include "agent/threads/usage.h"

#include <sys/auxv.h>
#include <sys/utsname.h>

// Its address marks the timer's signals.
static char timer_mark;
static _Atomic bool forbidden;

static size_t page_bytes(void)
{
    return getauxval(AT_PAGESZ);
}

// Older kernels raise a CPU timer's signal in the middle of a system call, which then fails with
// EINTR. These wait until the call has returned.
static bool kernel_defers_timers(void)
{
    static _Atomic enum { UNKNOWN, NO, YES } answer;
    if (answer != UNKNOWN)
        return answer == YES;
    struct utsname system = {0};
    KERNEL(uname, &system);
    const char *release = system.release;
    uint64_t major = text_take_number(&release), minor = text_take_number(&release);
    bool defers =
        major > 5 || (major == 5 && minor >= (text_after(system.machine, "x86") ? 10 : 16));
    answer = defers ? YES : NO;
    return defers;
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
    triggers->sees_kernel = kernel_defers_timers();
    clockid_t clock = cpu_clock_of(0, triggers->sees_kernel ? CPU_TICKS_ALL : CPU_TICKS_USER);
    triggers->has_timer = KERNEL(timer_create, clock, &event, &triggers->timer) == 0;
    triggers_set_timer(triggers, 0, tick_ns);
}

static void start_events(struct triggers *triggers)
{
    struct perf_event_attr attributes = {
        .exclude_kernel = true, .sample_type = PERF_SAMPLE_IP, .wakeup_events = 1};
    for (unsigned at = 0; at < LESSER(agent.session->event_count, SESSION_MOST_EVENTS); at++) {
        if (agent.session->events[at].period == 0)
            continue;
        int file = perf_open(&agent.session->events[at], attributes);
        if (!(triggers->events[at] = perf_raise_signals(file, 2 * page_bytes())))
            agent_count_trouble(TROUBLE_NO_EVENT);
        KERNEL(close, file);
    }
}

static void start_perf(struct triggers *triggers, uint64_t interval_ns)
{
    GUARD_DESCRIPTORS(guard);
    if (!guard.granted)
        return;
    int file = interval_ns ? task_clock_start(&triggers->task_clock, interval_ns) : -1;
    start_events(triggers);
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
        if (stopped.events[at])
            KERNEL(munmap, stopped.events[at], 2 * page_bytes());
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

struct overflows triggers_take_overflows(struct triggers *triggers, unsigned event)
{
    struct overflows overflows = {0};
    struct perf_event_mmap_page *ring = triggers->events[event];
    if (!ring)
        return overflows;
    size_t words = page_bytes() / sizeof(uint64_t);
    const uint64_t *data = (const uint64_t *)ring + words;
    uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) / sizeof *data;
    for (uint64_t at = ring->data_tail / sizeof *data; at < head;) {
        union {
            uint64_t word;
            struct perf_event_header header;
        } first = {data[at % words]};
        if (first.header.type == PERF_RECORD_SAMPLE) {
            overflows.count++;
            overflows.address = data[(at + 1) % words];
        }
        at += GREATER(first.header.size / sizeof *data, 1);
    }
    __atomic_store_n(&ring->data_tail, head * sizeof *data, __ATOMIC_RELEASE);
    return overflows;
}
