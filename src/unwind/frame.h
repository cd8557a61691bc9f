// The frame that a walk has reached, and the only access to its registers and stack.
#pragma once

#include "base/macros.h"
#include "unwind/arch.h"
#include "unwind/unwind.h"

struct frame {
    const struct unwind_target *target;
    struct unwind_registers *registers;
    struct unwind_module module; // The module that holds the pc.
    const struct unwind_range *stack;
    uint64_t sp;         // Only a lower bound while the stack pointer's register is unknown.
    uint64_t lowest;     // The lowest address of `stack` that holds anything.
    bool interrupted;    // Its pc is exact, not a return address.
    bool lacks_register; // A rule has needed a register whose value is unknown.
};

static inline bool frame_has_register(const struct frame *frame, uint64_t number)
{
    return number < UNWIND_REGISTER_COUNT && frame->registers->known >> number & 1;
}

static inline bool frame_register(struct frame *frame, uint64_t number, uint64_t *value)
{
    if (UNLIKELY(!frame_has_register(frame, number))) {
        frame->lacks_register = true;
        return false;
    }
    *value = frame->registers->value[number];
    return true;
}

// AddressSanitizer forbids reading other functions' frames, which an unwinder has to do.
__attribute__((no_sanitize("address"))) static inline uint64_t own_stack_word(uint64_t address)
{
    return *(const volatile uint64_t *)address;
}

static inline bool frame_read(const struct frame *frame, uint64_t address, uint64_t *word)
{
    uint64_t high = frame->stack->high;
    if (UNLIKELY(address == 0 || address % sizeof *word != 0 || address < frame->lowest ||
                 address >= high || high - address < sizeof *word))
        return false;
    if (frame->target->read_word)
        return frame->target->read_word(frame->target->context, address, word);
    *word = own_stack_word(address);
    return true;
}
