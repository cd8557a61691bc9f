// A lock for a few instructions' worth of bookkeeping. Never taken by the signal handler.
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef _Atomic bool spin_lock;

static inline void spin_acquire(spin_lock *lock)
{
    enum { SPINS_BEFORE_YIELD = 200 };
    for (unsigned spins = 0; atomic_exchange_explicit(lock, true, memory_order_acquire);)
        while (atomic_load_explicit(lock, memory_order_relaxed))
            if (++spins > SPINS_BEFORE_YIELD)
                sched_yield();
}

static inline void spin_release(spin_lock *lock)
{
    atomic_store_explicit(lock, false, memory_order_release);
}
