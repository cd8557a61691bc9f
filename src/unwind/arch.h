// What the unwinder needs to know about the processor. x86_64.c and aarch64.c implement it.
#pragma once

#include "unwind/registers.h"
#include "unwind/tables.h"

#if defined(__x86_64__)

enum {
    ARCH_BASE = 3, // rbx, on which the loader's lazy resolver bases its frame.
    ARCH_RETURN_COLUMN = 16,
    ARCH_HAS_LINK_REGISTER = false,
    ARCH_RED_ZONE = 128, // Bytes below the stack pointer that signals leave alone.
};

static inline uint64_t arch_strip_signature(uint64_t return_address)
{
    return return_address;
}

#else

enum {
    ARCH_BASE = 19, // x19, Clang's base pointer in realigned frames.
    ARCH_RETURN_COLUMN = 30,
    ARCH_HAS_LINK_REGISTER = true,
    ARCH_RED_ZONE = 0,
};

static inline uint64_t arch_strip_signature(uint64_t return_address)
{
    register uint64_t link __asm__("x30") = return_address;
    __asm__("hint 7" : "+r"(link)); // xpaclri, which older cores ignore.
    return link;
}

#endif

// Where the kernel saved a register, from the stack pointer at the signal return stub.
// UNWIND_REGISTER_COUNT stands for the pc.
size_t arch_signal_frame_offset(unsigned number);

// `address` is an interrupted pc, or a return address less one.
bool arch_is_signal_return(const struct unwind_bytes *code, uint64_t address);
bool arch_follows_call(const struct unwind_bytes *code, uint64_t return_address);
// Recognises PLT stubs, which some linkers leave undescribed. The size is from sp to the CFA.
bool arch_is_linkage_stub(const struct unwind_bytes *code, uint64_t address, uint64_t *frame_size);
