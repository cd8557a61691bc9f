// What the decoders share for describing integer arithmetic.
#pragma once

#include "symbols/isa/instruction.h"

static inline struct integer_term term_of_register(int number, int64_t scale)
{
    if (number == NO_REGISTER)
        return (struct integer_term){0};
    return (struct integer_term){
        .source = TERM_REGISTER, .number = (int16_t)number, .scale = scale};
}

static inline struct integer_term term_of_constant(int64_t constant)
{
    return (struct integer_term){.constant = constant};
}

static inline struct integer_term term_scaled(struct integer_term term, int64_t factor)
{
    term.scale = (int64_t)((uint64_t)term.scale * (uint64_t)factor);
    term.constant = (int64_t)((uint64_t)term.constant * (uint64_t)factor);
    return term;
}

// left + right, without a target.
static inline struct assignment assignment_of_sum(struct integer_term left,
                                                  struct integer_term right)
{
    return (struct assignment){.left = left, .right = term_of_constant(1), .addend = right};
}

// Describes `value & mask` if the mask splits the bits in two. Compilers leave out high bits that
// they know to be zero.
bool assignment_of_mask(struct integer_term value, uint64_t mask, struct assignment *ret);
// Does nothing if the target is neither a register nor memory, or has fewer than 4 bytes.
void instruction_assign(struct instruction *instruction, struct integer_term target, unsigned size,
                        struct assignment value);
