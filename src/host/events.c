#include "host/events.h"

#include "base/memory.h"
#include "host/event_names.h"
#include "host/system_file.h"
#include "protocol/event_attributes.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#define PMU_FOLDERS "/sys/bus/event_source/devices/*/"

enum {
    TRIAL_PERIOD_NS = 1000000,
    EXACT_PRECISION = 2, // The level of precise_ip from which a sample has the very instruction.
    PMU_TYPE_SHIFT = 32, // Where a generic event's config names the kind of core.
};

static int open_event(struct session_event event, unsigned core_kind)
{
    struct perf_event_attr attributes = event_attributes(&event, core_kind);
    attributes.disabled = true;
    return (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int events_warm_up(void)
{
    return open_event(event_task_clock(TRIAL_PERIOD_NS), 0);
}

// Gives 0 or an errno.
static int try_event(struct session_event event)
{
    for (unsigned kind = 0; kind < event.core_kinds; kind++) {
        SCOPED(close_descriptor) int descriptor = open_event(event, kind);
        if (descriptor < 0)
            return errno;
    }
    return 0;
}

// Older kernels raise a CPU timer's signal in the middle of a system call, which then fails with
// EINTR. These wait until the call has returned.
bool events_can_sample_kernel(void)
{
    struct utsname system;
    uname(&system);
    return strverscmp(system.release, strncmp(system.machine, "x86", 3) == 0 ? "5.10" : "5.16") >=
           0;
}

bool event_is_exact(const struct session_event *event)
{
    return event->precise >= EXACT_PRECISION;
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
    int failure = try_event(event_task_clock(TRIAL_PERIOD_NS));
    return failure ? explain_refusal(failure) : NULL;
}

// Arm's counters accept any precise_ip and ignore it, so it takes the kernel's word to trust one.
static unsigned most_precision(void)
{
    SCOPED(globfree) glob_t files = {0};
    glob(PMU_FOLDERS "caps/max_precise", 0, NULL, &files);
    unsigned long most = 0;
    for (size_t at = 0; at < files.gl_pathc; at++) {
        char text[16];
        system_file_read(text, sizeof text, "%s", files.gl_pathv[at]);
        most = GREATER(most, strtoul(text, NULL, 10));
    }
    return (unsigned)most;
}

// A generic event such as cycles counts on the first kind of core alone, unless it names another.
// Any other event belongs to one kind. Only the PMUs of cores list their `cpus`.
static void extend_to_all_cores(struct session_event *event)
{
    SCOPED(globfree) glob_t files = {0};
    glob(PMU_FOLDERS "cpus", 0, NULL, &files);
    if (files.gl_pathc < 2)
        return;
    struct session_event all = *event, one = *event;
    all.core_kinds = 0;
    bool is_generic = event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE;
    for (size_t at = 0; is_generic && at < LESSER(files.gl_pathc, MOST_CORE_KINDS); at++) {
        const char *path = files.gl_pathv[at];
        char type[16];
        system_file_read(type, sizeof type, "%.*s/type", (int)(strrchr(path, '/') - path), path);
        one.configs[0] = event->configs[0] | strtoull(type, NULL, 10) << PMU_TYPE_SHIFT;
        if (try_event(one) == 0)
            all.configs[all.core_kinds++] = one.configs[0];
    }
    if (all.core_kinds > 0)
        *event = all;
    event->misses_cores = event->core_kinds < files.gl_pathc;
}

// Primes, so that they do not beat against a loop, which give about a hundred samples a second.
// Any other event may come once a second or once a cycle, and gives 0.
static uint64_t default_period(const struct session_event *event)
{
    enum { FOR_CLOCKS = 10000019, FOR_CYCLES = 20000003, FOR_FAULTS = 251 };
    uint64_t config = event->configs[0];
    if (event->type == PERF_TYPE_SOFTWARE)
        return config <= PERF_COUNT_SW_TASK_CLOCK ? FOR_CLOCKS : FOR_FAULTS;
    bool every_cycle = event->type == PERF_TYPE_HARDWARE &&
                       (config == PERF_COUNT_HW_CPU_CYCLES || config == PERF_COUNT_HW_INSTRUCTIONS);
    return every_cycle ? FOR_CYCLES : 0;
}

static struct error *prepare_to_sample(struct session_event *event, uint64_t period)
{
    if (!event->exclude_kernel)
        return error_format("a sample in the kernel would interrupt the program's system calls; "
                            "leave out :k, or count it with --count");
    period = period ? period : default_period(event);
    event->adapts = period == 0;
    event->period = GREATER(period, 1);
    unsigned wanted = event->precise ? event->precise : EXACT_PRECISION;
    event->precise = 0;
    if (event->type == PERF_TYPE_SOFTWARE)
        return NULL;
    extend_to_all_cores(event);
    event->precise = (uint8_t)LESSER(wanted, most_precision());
    while (event->precise > 0 && try_event(*event))
        event->precise--;
    return NULL;
}

static struct error *prepare_to_count(struct session_event *event, bool has_modes)
{
    event->precise = 0;
    struct session_event in_user_mode = *event, in_both = *event;
    in_user_mode.exclude_user = in_both.exclude_kernel = false;
    in_user_mode.exclude_kernel = true;
    if (!event->exclude_kernel && try_event(*event) == EACCES && try_event(in_user_mode) == 0)
        return error_format("only root may count in the kernel here; leave out :k, or ask for "
                            "`sysctl kernel.perf_event_paranoid=1`");
    if (event->type != PERF_TYPE_SOFTWARE)
        extend_to_all_cores(event);
    // A page fault may happen within a system call, and counts too where that is allowed.
    else if (!has_modes && try_event(in_both) == 0)
        *event = in_both;
    return NULL;
}

static struct error *add(struct event_list *list, const char *name, bool sampled, uint64_t period)
{
    for (uint32_t at = 0; at < list->count; at++)
        if (strcasecmp(list->names[at], name) == 0 && (list->events[at].period > 0) == sampled)
            return NULL;
    if (list->count == SESSION_MOST_EVENTS)
        return error_format("one run takes at most %d events", SESSION_MOST_EVENTS);
    struct named_event named;
    TRY(event_from_name(name, &named));
    TRY(sampled ? prepare_to_sample(&named.event, period)
                : prepare_to_count(&named.event, named.has_modes));
    int failure = try_event(named.event);
    if (failure)
        return explain_refusal(failure);
    list->events[list->count] = named.event;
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
