// What one pass through a loop does, as far as its machine code tells: its arithmetic, its streams
// of memory accesses, and how many of the source's iterations it covers. Inner loops are left out.
#pragma once

#include "symbols/loops/evolution.h"

struct stream_member {
    int32_t position; // Of its instruction.
    const struct memory_operand *memory;
    // Its distance from the stream's first member is `steps` times the step, plus `offset` bytes.
    // Where the step is a constant, `steps` is 0.
    double steps;
    int64_t offset;
    int32_t element_bytes; // 0 if unknown.
};

// Accesses that move together, within reach of each other; or irregular ones into the same array.
struct access_stream {
    enum motion motion;
    struct formula address; // Of its first member.
    struct formula step;
    VECTOR(struct stream_member) members;
    int32_t element_bytes; // 0 if unknown.
    // What one pass reads and writes that the pass before did not.
    double read_bytes, written_bytes;
};

struct loop_body {
    VECTOR(struct access_stream) streams; // Without the stack frame and the code's constants.
    int32_t unroll;                       // 0 if unknown.
    int32_t vector_bits, widest_bits, element_bytes;
    bool is_floating;
    bool is_decoded, has_branches, counter_in_stack;
    int32_t instructions, flops, divides, gathers; // The last two count elements.
    int32_t conditional_flops;                     // Those of `flops` that a pass may skip.
    int32_t first_call;                            // A position, or FLOW_NONE.
};

void loop_body_init(struct loop_body *body, struct binary *binary, struct machine_code *code,
                    int32_t loop);
void loop_body_deinit(struct loop_body *body); // Suits SCOPED.

// The width of most of the loop's arithmetic, or else of its widest access; 0 if it is scalar.
int32_t loop_vector_bits(const struct machine_code *code, int32_t loop);
