// The counter behind the run's stopwatch (protocol/stopwatch.h). Safe in a signal handler.
#pragma once

#include "base/arch.h"

#include <stdint.h>
#include <time.h>

enum tick_source {
    TICKS_MONOTONIC, // Nanoseconds of CLOCK_MONOTONIC.
    TICKS_COUNTER,   // The invariant TSC or the aarch64 counter.
};

static inline uint64_t clock_nanoseconds(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t ticks_now(enum tick_source source)
{
    return __builtin_expect(source == TICKS_COUNTER, 1) ? arch_counter()
                                                        : clock_nanoseconds(CLOCK_MONOTONIC);
}
