// Tells which function jumped to the runtime, when that function was called through a pointer.
//
// A function that ends in a barrier jumps to it, so the barrier's return address is that of the
// call of the function. If the call is direct, the recorder reads its target from the binary. If it
// goes through a pointer, one return address stands for the barriers of many functions, and only
// the running program can tell them apart. The function has restored its caller's preserved
// registers before the jump, so the few instructions that loaded the pointer can be evaluated once
// more.
//
// That fails where they use a register that a call need not preserve, and the function then stays
// unknown. A result counts only if the unwind tables say that a function starts there.
#pragma once

#include "agent/callers/decoder.h"
#include "agent/modules/finder.h"

#include <stddef.h>

enum { POINTER_CALLS_KEPT = 4, CALLED_FUNCTIONS_KEPT = 16 };

// The instructions that end in a call through a pointer.
struct pointer_call {
    const void *return_address;
    struct loaded_file file; // The one that makes the call.
    uint8_t count;           // 0 if they do not show where the call went.
    struct operation operations[MOST_OPERATIONS];
};

// One thread's. A zeroed one is empty.
struct tail_calls {
    // The latest call of the runtime that may have been a tail call.
    const void *return_address;
    const void *function; // NULL unless it is known to have been called through a pointer.

    // Caches, which hold for one generation of the modules.
    uint32_t generation, calls_added;
    struct pointer_call calls[POINTER_CALLS_KEPT];
    uint64_t functions[CALLED_FUNCTIONS_KEPT];
};

struct agent_thread;

// For an observer of ARCH_OBSERVING_STUB, with the return address and registers that it was given.
void tail_calls_note(struct agent_thread *self, const void *return_address,
                     const uint64_t *registers);

// The function that made the thread's current call of the runtime, if the return address cannot
// tell.
static inline const void *tail_calls_function(const struct tail_calls *calls,
                                              const void *return_address)
{
    return calls->return_address == return_address ? calls->function : NULL;
}
