// What the ledger says about a thread at this instant, for the agent's signal handler and for the
// recorder alike. Takes no lock and trusts nothing in the arena.
//
// Blame is the number of threads that wait for this one. Their own samples cannot tell, since a
// thread that sleeps in its wait takes none. So a census reads their states: all of them in a small
// process, and a bounded random choice in a large one.
#pragma once

#include "protocol/arena.h"

// The time since which a parked worker has been idle, or 0 if it is not.
static inline uint64_t observe_idle_since(const struct arena_position *position)
{
    if (!position->parked)
        return 0;
    uint64_t released = atomic_load_explicit(&position->released, memory_order_relaxed);
    return released > position->instance.begin ? GREATER(released, position->since) : 0;
}

enum thread_state observe_state(const struct arena_position *position);

// Fills in a sample's state, cell, instance and blame, and marks that instance as sampled.
// Its time must be set, and its kind if that is SAMPLE_BLOCKED.
void observe_thread(const struct arena *arena, const struct arena_thread *thread,
                    struct arena_sample *sample);
