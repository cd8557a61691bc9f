#include "symbols/isa/assignment.h"

#include <assert.h>

bool assignment_of_mask(struct integer_term value, uint64_t mask, struct assignment *ret)
{
    enum { MOST_LOW_BITS = 16, FEWEST_KEPT_BITS = 28 };
    uint64_t filled = mask | (mask - 1);
    if (mask == 0 || (filled & (filled + 1)) != 0)
        return false;
    int zeros = __builtin_ctzll(mask), width = __builtin_popcountll(filled);
    *ret = (struct assignment){.addend = value};
    if (width >= FEWEST_KEPT_BITS && zeros <= MOST_LOW_BITS) {
        ret->rounding = zeros ? ROUNDING_MULTIPLE : ROUNDING_NONE;
        ret->bits = zeros;
        return true;
    }
    ret->rounding = ROUNDING_REMAINDER;
    ret->bits = width;
    return zeros == 0;
}

void instruction_assign(struct instruction *instruction, struct integer_term target, unsigned size,
                        struct assignment value)
{
    if (target.source == TERM_NOTHING || size < sizeof(int32_t))
        return;
    assert(instruction->assignment_count < MOST_ASSIGNMENTS);
    value.target = target;
    value.size = size;
    instruction->assignments[instruction->assignment_count++] = value;
}
