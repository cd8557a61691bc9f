#include "host/events.h"

#include "base/memory.h"
#include "host/system_file.h"

#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

static const struct session_event task_clock = {
    .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK, .period = 1000000};

static int open_event(const struct session_event *event)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = event->type,
                                         .config = event->config,
                                         .config1 = event->config1,
                                         .config2 = event->config2,
                                         .sample_period = event->period,
                                         .precise_ip = event->precise,
                                         .disabled = true,
                                         .exclude_kernel = true,
                                         .exclude_hv = true};
    return perf_event_open(&attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int events_warm_up(void)
{
    return open_event(&task_clock);
}

// Gives 0 or an errno.
static int try_event(const struct session_event *event)
{
    SCOPED(close_descriptor) int descriptor = open_event(event);
    return descriptor < 0 ? errno : 0;
}

static struct error *explain_refusal(int failure)
{
    char level[16];
    system_file_read(level, sizeof level, "/proc/sys/kernel/perf_event_paranoid");
    long paranoid = strtol(level, NULL, 10);
    if ((failure == EACCES || failure == EPERM) && paranoid > 2)
        return error_format("kernel.perf_event_paranoid is %ld; `sysctl "
                            "kernel.perf_event_paranoid=2` lets users measure their own programs",
                            paranoid);
    if (failure == EACCES || failure == EPERM || failure == ENOSYS)
        return error_format("this system forbids perf events; a container needs CAP_PERFMON, or a "
                            "seccomp profile that allows perf_event_open");
    if (failure == ENOENT || failure == EOPNOTSUPP || failure == ENODEV || failure == EINVAL)
        return error_format("this machine has no such counter (virtual machines seldom have any); "
                            "software events such as page-faults need none");
    return error_from_errno(failure, "perf_event_open failed");
}

struct error *events_try_task_clock(void)
{
    int failure = try_event(&task_clock);
    return failure ? explain_refusal(failure) : NULL;
}

static struct error *encode(const char *name, struct session_event *ret)
{
    struct perf_event_attr attributes = {.size = sizeof attributes};
    pfm_perf_encode_arg_t request = {.attr = &attributes, .size = sizeof request};
    int outcome = pfm_initialize();
    if (outcome == PFM_SUCCESS)
        outcome = pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &request);
    if (outcome != PFM_SUCCESS || strchr(name, ','))
        return error_format("there is no such event here; try one of perf's names, such as cycles, "
                            "cache-misses or page-faults, or libpfm4's name for it");
    if (attributes.type == PERF_TYPE_TRACEPOINT ||
        (attributes.type == PERF_TYPE_SOFTWARE &&
         (attributes.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
          attributes.config == PERF_COUNT_SW_CPU_MIGRATIONS)))
        return error_format("it happens inside the kernel, and only the program's own events are "
                            "measured; `ompscope threads` shows switches and migrations");
    *ret = (struct session_event){.type = attributes.type,
                                  .config = attributes.config,
                                  .config1 = attributes.config1,
                                  .config2 = attributes.config2};
    return NULL;
}

// Primes, so that they do not beat against a loop, which give about a hundred samples a second.
static uint64_t default_period(const struct session_event *event)
{
    enum { FOR_CLOCKS = 10000019, FOR_CYCLES = 20000003, FOR_COUNTERS = 100003, FOR_FAULTS = 251 };
    if (event->type == PERF_TYPE_SOFTWARE)
        return event->config <= PERF_COUNT_SW_TASK_CLOCK ? FOR_CLOCKS : FOR_FAULTS;
    bool every_cycle = event->type == PERF_TYPE_HARDWARE &&
                       event->config != PERF_COUNT_HW_CACHE_MISSES &&
                       event->config != PERF_COUNT_HW_CACHE_REFERENCES &&
                       event->config != PERF_COUNT_HW_BRANCH_MISSES;
    return every_cycle ? FOR_CYCLES : FOR_COUNTERS;
}

static struct error *add(struct event_list *list, const char *name, bool sampled, uint64_t period)
{
    enum { MOST_PRECISE = 2 };
    for (uint32_t at = 0; at < list->count; at++)
        if (strcasecmp(list->names[at], name) == 0 && (list->events[at].period > 0) == sampled)
            return NULL;
    if (list->count == SESSION_MOST_EVENTS)
        return error_format("one run takes at most %d events", SESSION_MOST_EVENTS);
    struct session_event *event = &list->events[list->count];
    TRY(encode(name, event));
    if (sampled)
        event->period = period ? period : default_period(event);
    event->precise = sampled && event->type != PERF_TYPE_SOFTWARE ? MOST_PRECISE : 0;
    int failure;
    while ((failure = try_event(event)) && event->precise > 0)
        event->precise--;
    if (failure)
        return explain_refusal(failure);
    snprintf(list->names[list->count++], EVENT_NAME_BYTES, "%s", name);
    return NULL;
}

struct error *events_add_sampled(struct event_list *list, const char *text)
{
    SCOPED(free_pointer) char *name = string_copy(text);
    char *colon = strrchr(name, ':');
    uint64_t period = 0;
    // libpfm4's own names have colons too, but never a bare number after one.
    if (colon && colon[1 + strspn(colon + 1, "-.0123456789")] == '\0') {
        char *end = NULL;
        period = strtoull(colon + 1, &end, 10);
        if (*end || period == 0 || period > INT64_MAX)
            return error_format("cannot sample %s: the period must be a whole number above 0",
                                text);
        *colon = '\0';
    }
    return error_add_context(add(list, name, true, period), "cannot sample %s", name);
}

struct error *events_add_counted(struct event_list *list, const char *text)
{
    SCOPED(free_pointer) char *names = string_copy(text);
    for (char *rest = names, *name; (name = strsep(&rest, ","));) {
        if (strcasecmp(name, "ipc") == 0)
            TRY(events_add_counted(list, "cycles,instructions"));
        else
            TRY(error_add_context(add(list, name, false, 0), "cannot count %s", name));
    }
    return NULL;
}
