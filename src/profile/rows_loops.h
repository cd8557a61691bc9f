// Rows that describe the hot loops. Conventions are in profile.h, and docs/internals/loops.md tells
// how each figure is found.
//
// An iteration is one of the source's loop, however the compiler has unrolled or vectorised it.
// Times are thread-seconds in the state `work`. No row holds an address or a value of the program.
#pragma once

#include "profile/rows_run.h"

// What an iteration takes from the one before, other than counters and pointers that advance.
enum loop_dependence {
    DEPENDENCE_UNKNOWN,   // The loop has calls, inner loops or code that could not be decoded.
    DEPENDENCE_NONE_SEEN, // This is no proof: two pointers may still overlap.
    DEPENDENCE_REDUCTION, // A sum, product, minimum or maximum that the loop uses for nothing else.
    DEPENDENCE_REGISTER,  // Any other value that is computed from its own last value.
    DEPENDENCE_MEMORY,    // It loads what an earlier iteration has stored.
    // A reduction that takes one element at a time, in a loop that is otherwise vectorised.
    DEPENDENCE_SCALAR_REDUCTION,
    DEPENDENCE_COUNT
};

// One loop of the source, as it ran under one site. A compiler makes several copies of a loop, such
// as a vector body and a remainder. Times cover all of them, and the rest describes the hottest.
// Rows of different sites and processes are the same loop if function, file and line agree.
struct loop_row {
    row_id site;  // Where the ledger was; this gives the process and the region.
    row_id outer; // The loop around it in the same machine-code function: an earlier row, or NO_ID.
    row_id function; // The innermost function that holds all of it; it may have been inlined.
    row_id file;     // May be NO_ID.
    int32_t line, last_line; // 0 if unknown.
    row_id location;         // The first instruction of the hottest copy.
    const char *producer;    // The compiler and its flags, where debug information gives them.
    int32_t copies;
    bool is_innermost; // The hottest copy has no loop in it.
    bool is_decoded;   // If not, it has unknown instructions, and the counts below are too low.

    int64_t samples; // Those of `self_s`.
    double self_s;   // In its own instructions, without inner loops and calls.
    double total_s;  // With them.
    double scalar_s; // The part of `self_s` in copies that are not vectorised.
    // The parts of `self_s` that follow an instruction of each kind. Stack slots are not memory.
    double memory_s, divide_s, atomic_s;
    double call_s;      // In the functions that it calls itself.
    double math_call_s; // The part of `call_s` in libm and libmvec.
    const char *callee; // The one with the most time, or else the first; "" if it calls nothing.
    // The part of `self_s` in which a floating-point operand was subnormal; NAN if unknown.
    double subnormal_s;

    int32_t vector_bits; // Of most of its arithmetic, or else of its accesses; 0 if scalar.
    // The widest vectors of the instruction set that its code was encoded in; 0 if it does not
    // tell.
    int32_t allowed_vector_bits;
    int32_t element_bytes; // Of that arithmetic; 0 if unknown.
    bool is_floating;
    int32_t unroll;          // The iterations in one pass through the machine code; 0 if unknown.
    bool has_branches;       // Some of its own code is under a condition.
    bool counter_in_stack;   // As in code that was not optimised.
    int32_t dependence;      // enum loop_dependence
    int32_t dependence_line; // Of the instruction that carries it; 0 if unknown.

    // In one iteration, without inner loops and calls; NAN if `unroll` is unknown. Code under a
    // condition counts in full.
    double instructions, flops, divides, gathers;
    // The new bytes that an iteration's accesses use: overlapping streams count once, a stream that
    // is read and written twice, and invariant accesses not at all.
    double bytes;
    // The same in the bytes of whole cache lines. An irregular access counts as its own size.
    double line_bytes;

    // What follows comes from sampled registers, and is NAN where they do not tell.
    double trips;       // The mean number of iterations from entry to exit, on one thread.
    double iteration_s; // Of one thread, with inner loops and calls.
    // Of one thread, while it is in this loop. They leave out what inner loops and calls do.
    double bytes_per_s, flops_per_s;
    // The memory that one thread's strided accesses pass through before they come back to it.
    double footprint_bytes;
    int32_t pairs; // How many pairs of samples `iteration_s` rests on; 0 if it is from the ledger.
};

enum access_pattern {
    ACCESS_UNKNOWN,
    ACCESS_INVARIANT, // The same address in every iteration.
    ACCESS_STRIDED,   // It moves by the same distance in every iteration.
    ACCESS_IRREGULAR, // Its address depends on data that the loop loads, or is a gather's.
    ACCESS_PATTERN_COUNT
};

// A stream: the accesses of a loop's hottest copy that move together, within reach of each other.
// Unrolled copies, a stencil's neighbours and the members of a structure are one stream. The
// function's own stack slots are left out. A loop's rows are adjacent, the heaviest first.
struct loop_access_row {
    row_id loop;
    row_id location;      // Of its instruction with the most samples; this gives the line.
    const char *variable; // "" if unknown.
    bool reads, writes, is_atomic, is_gather;
    int32_t pattern;       // enum access_pattern
    int32_t element_bytes; // 0 if unknown.
    int32_t instructions;
    double stride_bytes; // In one iteration; may be negative. NAN unless invariant or known.
    // How far it moves in one iteration of the loop around this one; NAN if unknown. A small one
    // beside a large stride calls for an interchange.
    double outer_stride_bytes;
    double bytes; // What it reads and writes in one iteration.
    // How far behind another stream it reads the same data, as a stencil's row does; else NAN. What
    // it reads is then no part of the loop's `bytes`.
    double reuse_bytes;
    double footprint_bytes; // Its part of the loop's; NAN if unknown.
    double follows_s;       // The part of the loop's `self_s` that follows its instructions.
};

// A thread's part in a loop.
struct loop_thread_row {
    row_id loop, thread;
    double self_s, total_s;
    double subnormal_s; // NAN if unknown.
};
