// Linear formulas: a constant plus multiples of a few unknown integers, which are called atoms and
// known by number. Arithmetic wraps around, as the processor's does. A result with too many terms
// is unknown, and so is all that is computed from it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MOST_TERMS = 10 };

struct formula_term {
    int64_t atom, factor;
};

// It has no padding, so that its first terms can serve as a key.
struct formula {
    int64_t constant;
    int64_t count;                         // Of terms; negative if the formula is unknown.
    struct formula_term terms[MOST_TERMS]; // By atom. No factor is zero.
};

#define FORMULA_UNKNOWN ((struct formula){.count = -1})
#define FORMULA_EACH(term, formula)                          \
    for (const struct formula_term *term = (formula)->terms; \
         (term) - (formula)->terms < (formula)->count; (term)++)

static inline struct formula formula_of_constant(int64_t constant)
{
    return (struct formula){.constant = constant};
}

static inline struct formula formula_of_atom(int64_t atom)
{
    return (struct formula){.count = 1, .terms = {{atom, 1}}};
}

static inline bool formula_is_known(struct formula formula)
{
    return formula.count >= 0;
}

static inline bool formula_is_constant(struct formula formula)
{
    return formula.count == 0;
}

static inline bool formula_is_zero(struct formula formula)
{
    return formula.count == 0 && formula.constant == 0;
}

static inline int64_t common_divisor(int64_t a, int64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

// a + b * factor
struct formula formula_add(struct formula a, struct formula b, int64_t factor);
struct formula formula_scale(struct formula formula, int64_t factor);
// Unknown unless the divisor divides the constant and every factor.
struct formula formula_divide(struct formula formula, int64_t divisor);
int64_t formula_factor_of(const struct formula *formula, int64_t atom);
