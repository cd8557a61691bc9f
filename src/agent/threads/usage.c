#include "agent/threads/usage.h"

#include "agent/agent.h"
#include "agent/process/descriptors.h"
#include "agent/process/kernel.h"
#include "agent/process/text.h"
#include "base/hash.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum {
    CHOSEN_ONE_IN = 128,
    ALWAYS_CHOSEN = 4, // The first of a lane.
    // A thread that was off its CPU for less than this was never switched out.
    LEAST_OFF_CPU_NS = 1500,
    // Beside so much time off the CPU, reading /proc costs little,
    LONG_OFF_CPU_NS = 1000000,
    // and beside so much time on it, reading everything does.
    LONG_ON_CPU_NS = 10000000,
};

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

static void read_own_switches(struct arena_usage *usage)
{
    struct rusage figures = {0};
    KERNEL(getrusage, RUSAGE_THREAD, &figures);
    usage->voluntary_switches = (uint64_t)figures.ru_nvcsw;
    usage->forced_switches = (uint64_t)figures.ru_nivcsw;
}

static uint64_t number_after(const char *text, const char *label)
{
    const char *at = strstr(text, label);
    return at ? text_take_number(&at) : 0;
}

// The file is too long for a small stack.
static void read_others_details(int32_t tid, struct arena_usage *usage, char *name)
{
    enum { STATUS_BYTES = 1 << 14 };
    char *status = kernel_map_private(NULL, STATUS_BYTES);
    if (!status)
        return;
    read_task_file(tid, "/status", status, STATUS_BYTES);
    usage->voluntary_switches = number_after(status, "\nvoluntary_ctxt_switches:");
    usage->forced_switches = number_after(status, "\nnonvoluntary_ctxt_switches:");
    const char *found = text_after(status, "Name:\t");
    for (size_t at = 0; found && at < THREAD_NAME_BYTES - 1; at++)
        name[at] = *found == '\n' ? 0 : *found++;
    KERNEL(munmap, status, (size_t)STATUS_BYTES);
}

void usage_read(int32_t tid, struct arena_usage *usage, char name[static THREAD_NAME_BYTES])
{
    struct arena_usage now = {.known = true};
    if (tid == KERNEL(gettid)) {
        read_own_switches(&now);
        KERNEL(prctl, PR_GET_NAME, name);
    } else {
        read_others_details(tid, &now, name);
    }
    now.queued_ns = read_queued_ns(tid);
    now.cpu_ns = cpu_clock_read(tid, CPU_EXACT);
    now.kernel_ns = read_kernel_ns(tid, now.cpu_ns);
    if (now.cpu_ns > 0)
        *usage = now;
}

static uint64_t excess(uint64_t value, uint64_t over)
{
    return value - LESSER(over, value);
}

struct arena_usage usage_begin_brief(struct usage_meter *meter, int32_t tid, uint64_t created_ns)
{
    meter->is_chosen =
        meter->threads++ < ALWAYS_CHOSEN || hash_mix(created_ns) % CHOSEN_ONE_IN == 0;
    struct arena_usage usage = {.known = true};
    if (meter->is_chosen) {
        usage.queued_ns = read_queued_ns(tid);
        read_own_switches(&usage);
    }
    usage.cpu_ns = cpu_clock_read(0, CPU_EXACT);
    meter->began_ns = clock_nanoseconds(CLOCK_MONOTONIC);
    // A new thread has had no cause to block, so what it did not run for, it queued.
    if (!meter->is_chosen)
        usage.queued_ns = excess(meter->began_ns - created_ns, usage.cpu_ns);
    return usage;
}

// How much of the ending thread's time off the CPU it spent queueing.
static uint64_t queued_part(struct usage_meter *meter, const struct arena_thread *thread,
                            const struct arena_usage *last, uint64_t off_cpu_ns)
{
    const struct arena_usage *first = &thread->first_usage;
    if (last->voluntary_switches == first->voluntary_switches)
        return last->forced_switches > first->forced_switches ? off_cpu_ns : 0;
    bool is_long = off_cpu_ns >= LONG_OFF_CPU_NS;
    if (!is_long && !meter->is_chosen && meter->off_cpu_ns > 0)
        return off_cpu_ns * meter->queued_ns / meter->off_cpu_ns;
    uint64_t queued_ns = LESSER(excess(read_queued_ns(thread->tid), first->queued_ns), off_cpu_ns);
    if (!is_long) {
        meter->off_cpu_ns += off_cpu_ns - meter->off_cpu_ns / 16;
        meter->queued_ns += queued_ns - meter->queued_ns / 16;
    }
    return queued_ns;
}

void usage_end_brief(struct usage_meter *meter, struct arena_thread *thread,
                     uint64_t kernel_ticks_ns)
{
    struct arena_usage last = thread->first_usage;
    last.cpu_ns = cpu_clock_read(0, CPU_EXACT);
    uint64_t life_ns = clock_nanoseconds(CLOCK_MONOTONIC) - meter->began_ns;
    thread->ended = agent_now();
    uint64_t cpu_ns = last.cpu_ns - thread->first_usage.cpu_ns;
    uint64_t off_cpu_ns = excess(life_ns, cpu_ns);
    if (off_cpu_ns >= LEAST_OFF_CPU_NS) {
        read_own_switches(&last);
        last.queued_ns += queued_part(meter, thread, &last, off_cpu_ns);
    }
    // Most brief threads meet no tick, so each tick that does must count in full.
    last.kernel_ns = cpu_ns < LONG_ON_CPU_NS ? kernel_ticks_ns : read_kernel_ns(0, last.cpu_ns);
    if (meter->is_chosen || life_ns >= LONG_ON_CPU_NS)
        KERNEL(prctl, PR_GET_NAME, thread->name);
    thread->last_usage = last;
}
