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

// Software events such as context switches happen in the kernel, where not every user may count.
static int open_counter(const struct session_event *event)
{
    struct perf_event_attr attributes = {.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                        PERF_FORMAT_TOTAL_TIME_RUNNING};
    int file = event->type == PERF_TYPE_SOFTWARE ? perf_open(event, attributes) : -1;
    attributes.exclude_kernel = true;
    file = file < 0 ? perf_open(event, attributes) : file;
    int moved = descriptors_copy_high(file);
    KERNEL(close, file);
    return moved;
}

void counters_open(struct counters *counters)
{
    for (unsigned at = 0; at < LESSER(agent.session->event_count, SESSION_MOST_EVENTS); at++) {
        if (agent.session->events[at].period != 0)
            continue;
        GUARD_DESCRIPTORS(guard);
        struct counter *counter = &counters->each[at];
        counter->file = guard.granted ? open_counter(&agent.session->events[at]) : -1;
        if (!(counter->id = id_of(counter->file)))
            agent_count_trouble(TROUBLE_NO_EVENT);
    }
}

void counters_close(struct counters *counters)
{
    for (struct counter *at = counters->each; at < counters->each + SESSION_MOST_EVENTS; at++) {
        if (!at->id)
            continue;
        GUARD_DESCRIPTORS(guard);
        if (guard.granted && id_of(at->file) == at->id)
            KERNEL(close, at->file);
    }
}

// With more events than hardware counters, each runs for part of the time and is scaled up.
static bool read_count(const struct counter *counter, uint64_t *count)
{
    enum { WHOLE = 1 << 16 };
    struct {
        uint64_t count, enabled, running;
    } reading;
    GUARD_DESCRIPTORS(guard);
    if (!guard.granted || id_of(counter->file) != counter->id ||
        KERNEL(read, counter->file, &reading, sizeof reading) != sizeof reading)
        return false;
    uint64_t missed = (reading.enabled - reading.running) / (reading.running / WHOLE + 1);
    *count = reading.count + (uint64_t)((unsigned __int128)reading.count * missed / WHOLE);
    return true;
}

void counters_take(struct counters *counters, uint64_t *totals)
{
    for (unsigned at = 0; at < SESSION_MOST_EVENTS; at++) {
        struct counter *counter = &counters->each[at];
        uint64_t count = 0;
        if (counter->id && !read_count(counter, &count)) {
            counter->id = 0;
            agent_count_trouble(TROUBLE_NO_EVENT);
        } else if (count > counter->taken) {
            totals[at] += count - counter->taken;
            counter->taken = count;
        }
    }
}
