// A code address that keeps its meaning after the module is unloaded: the module's number within
// its process image, and the address as the module's ELF file has it (without the load bias).
#pragma once

#include <stdint.h>

typedef uint64_t code_ref;

enum { CODE_ADDRESS_BITS = 48, CODE_NO_MODULE = 0, CODE_MOST_MODULES = 0xfffe };

// In place of a module: a line of a Python function, whose address is a hash of its names and
// lines. So it is the same in every process.
enum { CODE_PYTHON = CODE_MOST_MODULES + 1 };

// Stands in a stack for frames that were left out of its middle.
#define CODE_REF_GAP UINT64_MAX

// Code outside any module (a JIT's, say) has CODE_NO_MODULE and its run-time address.
static inline code_ref code_ref_make(uint32_t module, uint64_t address)
{
    return (uint64_t)module << CODE_ADDRESS_BITS | (address & ((1ULL << CODE_ADDRESS_BITS) - 1));
}

static inline uint32_t code_ref_module(code_ref code)
{
    return (uint32_t)(code >> CODE_ADDRESS_BITS);
}

static inline uint64_t code_ref_address(code_ref code)
{
    return code & ((1ULL << CODE_ADDRESS_BITS) - 1);
}
