// Works out which memory a thread was using when a sample interrupted it.
//
// The function's code gives each address as a formula, and the sample's registers give the values
// in it. So an address is known even where its register has been advanced or reused since, as long
// as it follows from what the registers hold now.
#pragma once

#include "base/arch.h"
#include "symbols/loops/machine_code.h"

struct sampled_access {
    uint64_t instruction; // Its address in the file.
    uint16_t size;        // In bytes.
    bool reads, writes, is_atomic;
    bool is_followed; // The sample came right after it, so it is probably what took the time.
    // It runs in every iteration, or lies in the sample's own basic block. Others are under a
    // condition, and may never run.
    bool is_certain;
    bool is_in_frame;  // In the function's own stack frame.
    bool is_invariant; // It has the same address in every iteration of the loop.
    bool is_irregular; // Its address depends on data that differ in each iteration.
    bool has_address, has_step;
    uint64_t address; // At run time, in the current iteration.
    int64_t step;     // How far the address moves in one iteration of the machine code's loop.
};

typedef VECTOR(struct sampled_access) sampled_accesses;

// Replaces `ret` with the accesses of the innermost loop around `pc`, without its inner loops; or,
// outside loops, with those of the basic block. The followed access is among them wherever it is.
// `pc` is the instruction that was to run next, as the file has it.
void machine_code_accesses(struct machine_code *code, uint64_t pc,
                           const struct arch_registers *registers, uint64_t bias,
                           sampled_accesses *ret);
