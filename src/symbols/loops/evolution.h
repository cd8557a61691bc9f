// Tells how values change as a loop runs. A pass is one run through a loop of the machine code; it
// does several of the source's iterations if the loop is unrolled or vectorised.
//
// Different pointers are taken not to overlap, so what is loaded from a fixed address is invariant
// unless the loop stores to that very address.
#pragma once

#include "symbols/loops/machine_code.h"

struct evolution {
    enum motion motion;
    struct formula step; // In one pass, if the motion is invariant or steady. It is invariant.
};

struct evolution evolution_in(struct machine_code *code, int32_t loop, struct formula formula);
// What the formula was in the loop's first pass.
struct formula evolution_start(struct machine_code *code, int32_t loop, struct formula formula);
// a - b in the loop, in which counters that advance together cancel out.
struct formula evolution_distance(struct machine_code *code, int32_t loop, struct formula a,
                                  struct formula b);

// A value that the loop advances steadily, such as an index or a pointer.
struct loop_counter {
    int32_t holder;
    struct formula value, step;
};

typedef VECTOR(struct loop_counter) loop_counters;

void evolution_counters(struct machine_code *code, int32_t loop, loop_counters *ret); // Appends.

// The test that ends a counted loop.
struct loop_bound {
    struct formula tested, step; // The difference that is compared with zero, and its step.
    enum jump_condition ends_if;
    bool is_tested_first; // The pass that ends the loop does no work.
};

// Fails if anything else can end the loop, such as a test of the data.
bool evolution_bound(struct machine_code *code, int32_t loop, struct loop_bound *ret);
