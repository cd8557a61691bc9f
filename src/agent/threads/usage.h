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
void usage_read(struct arena_thread *thread, struct arena_usage *usage);
