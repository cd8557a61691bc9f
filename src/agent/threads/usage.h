// The kernel's own figures for a thread of this process. Safe in a signal handler.
#pragma once

#include "agent/process/kernel.h"
#include "protocol/arena.h"

#include <time.h>

// The first two advance by whole ticks, for the mode in which each tick finds the thread.
enum cpu_clock { CPU_TICKS_ALL, CPU_TICKS_USER, CPU_EXACT };

// The kernel's encoding of a thread's clock; 0 stands for the calling thread.
static inline clockid_t cpu_clock_of(int32_t tid, enum cpu_clock kind)
{
    enum { OF_A_THREAD = 4 };
    return (clockid_t)(~(uint32_t)tid << 3 | OF_A_THREAD | kind);
}

// 0 if the thread has gone.
static inline uint64_t cpu_clock_read(int32_t tid, enum cpu_clock kind)
{
    struct timespec now = {0};
    KERNEL(clock_gettime, cpu_clock_of(tid, kind), &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

// Also brings the thread's name up to date. `usage` stays as it is if the thread has gone.
void usage_read(int32_t tid, struct arena_usage *usage, char name[static THREAD_NAME_BYTES]);

// Measures the brief threads of one lane, each on itself. Their CPU time is exact. But the time
// that a thread queued for a CPU is only in /proc, which takes half as long to read as a thread
// does to make. So it is read only where it matters and cannot be inferred, and for a random few,
// which show how the time off the CPU divides for the others.
struct usage_meter {
    uint64_t threads;
    uint64_t began_ns; // Of the current thread, by CLOCK_MONOTONIC.
    bool is_chosen;
    uint64_t off_cpu_ns, queued_ns; // Of the chosen threads that blocked; the latest weigh most.
};

// Gives the thread's first usage.
struct arena_usage usage_begin_brief(struct usage_meter *meter, int32_t tid, uint64_t created_ns);
// Sets `ended` and the last usage. `kernel_ticks_ns` is what the sampler saw of the kernel's ticks.
void usage_end_brief(struct usage_meter *meter, struct arena_thread *thread,
                     uint64_t kernel_ticks_ns);
