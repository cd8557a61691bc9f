#include "agent/threads/usage.h"

#include "agent/process/descriptors.h"
#include "agent/process/kernel.h"
#include "agent/process/text.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static void read_task_file(int32_t tid, const char *name, char *text, size_t size)
{
    char path[64];
    text_put(text_put_number(text_put(path, "/proc/self/task/"), (uint64_t)tid, 10), name);
    descriptors_read_file(path, text, size);
}

static uint64_t read_queued_ns(int32_t tid)
{
    char text[96];
    read_task_file(tid, "/schedstat", text, sizeof text);
    const char *at = text;
    text_take_number(&at);
    return text_take_number(&at);
}

// Shares out the exact time as the ticks fell, which is what the kernel reports too.
static uint64_t read_kernel_ns(int32_t tid, uint64_t cpu_ns)
{
    enum { WHOLE = 1 << 16 };
    uint64_t user = cpu_clock_read(tid, CPU_TICKS_USER);
    uint64_t all = cpu_clock_read(tid, CPU_TICKS_ALL);
    if (all <= user)
        return 0;
    return (uint64_t)((unsigned __int128)cpu_ns * (uint64_t)((all - user) / (all / WHOLE + 1)) /
                      WHOLE);
}

static void read_own_details(struct arena_thread *thread, struct arena_usage *usage)
{
    struct rusage figures = {0};
    KERNEL(getrusage, RUSAGE_THREAD, &figures);
    usage->voluntary_switches = (uint64_t)figures.ru_nvcsw;
    usage->forced_switches = (uint64_t)figures.ru_nivcsw;
    KERNEL(prctl, PR_GET_NAME, thread->name);
}

static uint64_t number_after(const char *text, const char *label)
{
    const char *at = strstr(text, label);
    return at ? text_take_number(&at) : 0;
}

// The file is too long for a small stack.
static void read_others_details(struct arena_thread *thread, struct arena_usage *usage)
{
    enum { STATUS_BYTES = 1 << 14 };
    char *status = kernel_map_private(NULL, STATUS_BYTES);
    if (!status)
        return;
    read_task_file(thread->tid, "/status", status, STATUS_BYTES);
    usage->voluntary_switches = number_after(status, "\nvoluntary_ctxt_switches:");
    usage->forced_switches = number_after(status, "\nnonvoluntary_ctxt_switches:");
    const char *name = text_after(status, "Name:\t");
    for (size_t at = 0; name && at < sizeof thread->name - 1; at++)
        thread->name[at] = *name == '\n' ? 0 : *name++;
    KERNEL(munmap, status, (size_t)STATUS_BYTES);
}

void usage_read(struct arena_thread *thread, struct arena_usage *usage)
{
    struct arena_usage now = {.known = true};
    if (thread->tid == KERNEL(gettid))
        read_own_details(thread, &now);
    else
        read_others_details(thread, &now);
    now.queued_ns = read_queued_ns(thread->tid);
    now.cpu_ns = cpu_clock_read(thread->tid, CPU_EXACT);
    now.kernel_ns = read_kernel_ns(thread->tid, now.cpu_ns);
    if (now.cpu_ns > 0)
        *usage = now;
}
