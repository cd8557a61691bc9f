// One function's machine code, decoded, with its flow graph. The other modules of this folder take
// it and fill its remaining parts on first use.
#pragma once

#include "symbols/loops/values.h"

struct binary;

// How a value changes from one pass through a loop to the next. Each outweighs those before it.
enum motion {
    MOTION_INVARIANT,
    MOTION_STEADY, // By the same step each time.
    MOTION_UNKNOWN,
    MOTION_IRREGULAR, // It depends on data that differs each time.
};

struct atom_motion {
    enum motion motion;
    value_id step;
};

struct machine_code {
    const struct machine *machine;
    VECTOR(struct instruction) instructions; // By address.
    struct flow_graph graph;
    struct values *values;             // Read it through `machine_code_values`.
    KEYED(struct atom_motion) motions; // By loop and atom; see evolution.c.
};

// The function that holds `address`, which the binary owns. NULL if it cannot be read, has no known
// bounds or is too large.
struct machine_code *binary_machine_code(struct binary *binary, uint64_t address);

// The position of the instruction that holds `address`, or FLOW_NONE.
int32_t machine_code_find(const struct machine_code *code, uint64_t address);
// The instruction that a sample at `position` has probably waited for, or FLOW_NONE. A sample lands
// after a slow instruction, or after the few quick ones that end together with it.
int32_t machine_code_followed(const struct machine_code *code, int32_t position);
struct values *machine_code_values(struct machine_code *code);
