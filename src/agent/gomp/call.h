// The first step of every hook on libgomp's interface.
#pragma once

#include "agent/hooks/hook.h"
#include "agent/ledger/cells.h"
#include "agent/ompt/notes.h"

struct gomp_call {
    any_function *real;
    struct agent_thread *self; // NULL if the call is only to be passed on.
};

// GCC's code may run on LLVM's runtime. OMPT then keeps the ledger, and only needs the place.
static ALWAYS_INLINE struct gomp_call gomp_call(enum entry_point entry, const void *from)
{
    struct real real = real_of(entry, from);
    struct agent_thread *self = thread_self();
    if (UNLIKELY(real.by_ompt) && self) {
        ompt_note_place(self, from, NULL);
        self = NULL;
    }
    return (struct gomp_call){real.function, self};
}

// The real function if it is known and the hooks keep the ledger, so that a fast path may apply.
static ALWAYS_INLINE any_function *gomp_common_function(enum entry_point entry)
{
    return atomic_load_explicit(&common_targets[entry].interposed, memory_order_relaxed);
}

static inline void gomp_note_method(void)
{
    if (UNLIKELY(!(atomic_load_explicit(&agent.process->methods, memory_order_relaxed) &
                   METHOD_INTERPOSED)))
        agent.process->methods |= METHOD_INTERPOSED;
}

// Of a loop from `start` up to or down to `end`, which it leaves out.
static inline uint64_t gomp_iterations(word start, word end, word step, bool upward, bool is_signed)
{
    word bias = is_signed ? (word)1 << 63 : 0;
    word low = (upward ? start : end) + bias, high = (upward ? end : start) + bias;
    word stride = upward ? step : -step;
    return high > low && stride ? (high - low - 1) / stride + 1 : 0;
}
