// The time of a run: the tick counter less the time for which the run was suspended. The recorder,
// its tracers and all agents read one stopwatch in shared memory. Safe in a signal handler.
//
// After SIGCONT the program may run before the recorder does, and SIGSTOP may have stopped the
// recorder without notice. So whoever reads the stopwatch first takes the suspension off. It knows
// one by a gap between two readings during which the recorder either held the stopwatch, or slept
// far beyond the time at which it was expected back.
#pragma once

#include "base/macros.h"
#include "protocol/ticks.h"

#include <stdatomic.h>
#include <stdbool.h>

// All times are in ticks, and instants are the stopwatch's own.
struct stopwatch {
    _Alignas(64) _Atomic uint64_t suspended; // So far.
    _Atomic uint64_t last_read;              // No reading is more than `step` later than this.
    _Atomic uint64_t expected;               // When the recorder will wake; 0 while it is awake.
    _Atomic uint32_t held;                   // The program is stopped. The next gap clears it.
    uint64_t step;
    uint64_t patience; // A longer gap, after `expected`, is a suspension.
};

static __attribute__((noinline, cold, unused)) uint64_t
stopwatch_read_after_gap(struct stopwatch *watch, enum tick_source source)
{
    for (;;) {
        uint64_t suspended = watch->suspended, last = watch->last_read;
        uint64_t now = ticks_now(source) - suspended, expected = watch->expected;
        bool was_suspended =
            watch->held || (expected && now > GREATER(expected, last) + watch->patience);
        if (suspended != watch->suspended)
            continue;
        if ((int64_t)(now - last) <= (int64_t)watch->step)
            return now;
        if (!was_suspended) {
            if (atomic_compare_exchange_strong(&watch->last_read, &last, now))
                return now;
            continue;
        }
        uint64_t resumed = last + watch->step;
        if (atomic_compare_exchange_strong(&watch->suspended, &suspended,
                                           suspended + (now - resumed))) {
            watch->held = false;
            return resumed;
        }
    }
}

static inline uint64_t stopwatch_read(struct stopwatch *watch, enum tick_source source)
{
    // In this order, a stop between any two of these lines shows as a gap or is not counted.
    uint64_t last = atomic_load_explicit(&watch->last_read, memory_order_acquire);
    uint64_t suspended = atomic_load_explicit(&watch->suspended, memory_order_acquire);
    uint64_t now = ticks_now(source) - suspended;
    return UNLIKELY(now - last > watch->step) ? stopwatch_read_after_gap(watch, source) : now;
}

// For the recorder, once it knows that the program is stopped. A thread that has yet to stop may
// end the hold, so the recorder also counts as overdue from now on.
static inline void stopwatch_hold(struct stopwatch *watch)
{
    watch->expected = watch->last_read;
    watch->held = true;
}
