// Looks for values that an iteration of a loop takes from an earlier one, other than counters.
// What it finds is there. What it misses, such as two pointers into one array, may be there too.
#pragma once

#include "symbols/loops/body.h"

// Each outweighs those before it.
enum carried_kind {
    CARRIES_NOTHING,
    CARRIES_REDUCTION,  // One kind of operation accumulates it, and nothing else uses it.
    CARRIES_RECURRENCE, // It is computed from its own last value in any other way.
    CARRIES_ELEMENT,    // An element of an array is stored, and loaded in a later iteration.
};

struct carried_value {
    enum carried_kind kind;
    int32_t position; // Of an instruction that computes or loads it.
};

struct carried_value loop_dependence(struct machine_code *code, int32_t loop,
                                     const struct loop_body *body);
