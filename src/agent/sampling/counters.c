#include "agent/sampling/counters.h"

#include "agent/agent.h"
#include "agent/process/descriptors.h"
#include "agent/process/kernel.h"
#include "agent/sampling/perf.h"

#include <sys/ioctl.h>

static uint64_t id_of(int file)
{
    uint64_t id = 0;
    KERNEL(ioctl, file, PERF_EVENT_IOC_ID, &id);
    return id;
}

static bool open_file(struct counter_file *ret, const struct session_event *event, unsigned kind)
{
    GUARD_DESCRIPTORS(guard);
    if (!guard.granted)
        return false;
    int file = perf_open(event_attributes(event, kind));
    ret->file = descriptors_copy_high(file);
    KERNEL(close, file);
    ret->id = id_of(ret->file);
    return ret->id != 0;
}

void counters_open(struct counters *counters)
{
    for (unsigned at = 0; at < LESSER(agent.session->event_count, SESSION_MOST_EVENTS); at++) {
        const struct session_event *event = &agent.session->events[at];
        if (event->period != 0)
            continue;
        struct counter *counter = &counters->each[at];
        counter->is_whole = true;
        for (unsigned kind = 0; kind < LESSER(event->core_kinds, MOST_CORE_KINDS); kind++)
            counter->is_whole &= open_file(&counter->by_core_kind[kind], event, kind);
        if (!counter->is_whole)
            agent_count_trouble(TROUBLE_NO_EVENT);
    }
}

static void close_file(const struct counter_file *own)
{
    GUARD_DESCRIPTORS(guard);
    if (guard.granted && id_of(own->file) == own->id)
        KERNEL(close, own->file);
}

void counters_close(struct counters *counters)
{
    for (struct counter *at = counters->each; at < counters->each + SESSION_MOST_EVENTS; at++)
        for (unsigned kind = 0; kind < MOST_CORE_KINDS; kind++)
            if (at->by_core_kind[kind].id)
                close_file(&at->by_core_kind[kind]);
}

// A thread is on one kind of core at a time, so the kinds' counts and running times add up.
static bool read_counter(const struct counter *counter, struct event_reading *sum)
{
    GUARD_DESCRIPTORS(guard);
    for (unsigned kind = 0; kind < MOST_CORE_KINDS && counter->by_core_kind[kind].id; kind++) {
        const struct counter_file *own = &counter->by_core_kind[kind];
        struct event_reading reading;
        if (!guard.granted || id_of(own->file) != own->id ||
            KERNEL(read, own->file, &reading, sizeof reading) != sizeof reading)
            return false;
        sum->count += reading.count;
        sum->running_ns += reading.running_ns;
        sum->enabled_ns = reading.enabled_ns;
    }
    return true;
}

void counters_take(struct counters *counters, struct event_reading *totals)
{
    for (unsigned at = 0; at < SESSION_MOST_EVENTS; at++) {
        struct counter *counter = &counters->each[at];
        struct event_reading now = {0};
        if (!counter->is_whole)
            continue;
        if (!read_counter(counter, &now)) {
            counter->is_whole = false;
            agent_count_trouble(TROUBLE_NO_EVENT);
            continue;
        }
        totals[at].count += now.count - counter->taken.count;
        totals[at].enabled_ns += now.enabled_ns - counter->taken.enabled_ns;
        totals[at].running_ns += now.running_ns - counter->taken.running_ns;
        counter->taken = now;
    }
}
