// Finds the schedule that a loop really has. That of `schedule(runtime)` comes from OMP_SCHEDULE,
// omp_set_schedule or the runtime's default, so only the runtime can tell.
#pragma once

#include "agent/hooks/hook.h"

// `caller` is any address in the module that has the loop.
static inline struct loop_schedule schedule_ask_runtime(const void *caller)
{
    enum { OMP_SCHED_MONOTONIC = 1U << 31 };
    static const uint8_t kinds[] = {SCHEDULE_RUNTIME, SCHEDULE_STATIC, SCHEDULE_DYNAMIC,
                                    SCHEDULE_GUIDED, SCHEDULE_AUTO};
    unsigned code = 0;
    int chunk_size = 0;
    any_function *real = real_of(ENTRY_omp_get_schedule, caller).function;
    if (!real_is_missing(real))
        ((void (*)(unsigned *, int *))real)(&code, &chunk_size);
    code &= ~(unsigned)OMP_SCHED_MONOTONIC;
    // A runtime may have kinds of its own.
    return (struct loop_schedule){.kind = code < COUNT_OF(kinds) ? kinds[code] : SCHEDULE_RUNTIME,
                                  .chunk_size = chunk_size > 0 ? (uint64_t)chunk_size : 0,
                                  .at_run_time = true};
}

// `kind` and `chunk_size` are as the compiler passed them.
static ALWAYS_INLINE struct loop_schedule schedule_resolve(enum schedule kind, uint64_t chunk_size,
                                                           const void *caller)
{
    struct loop_schedule schedule = {.kind = kind, .chunk_size = chunk_size};
    if (kind == SCHEDULE_RUNTIME)
        schedule = schedule_ask_runtime(caller);
    if (schedule.kind == SCHEDULE_AUTO)
        schedule.chunk_size = 0;
    return schedule;
}
