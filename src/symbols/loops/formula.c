#include "symbols/loops/formula.h"

static int64_t multiply_add(int64_t a, int64_t b, int64_t factor)
{
    return (int64_t)((uint64_t)a + (uint64_t)b * (uint64_t)factor);
}

struct formula formula_add(struct formula a, struct formula b, int64_t factor)
{
    if (a.count < 0 || b.count < 0)
        return FORMULA_UNKNOWN;
    struct formula sum = formula_of_constant(multiply_add(a.constant, b.constant, factor));
    for (int in_a = 0, in_b = 0; in_a < a.count || in_b < b.count;) {
        int64_t next_a = in_a < a.count ? a.terms[in_a].atom : INT64_MAX;
        int64_t next_b = in_b < b.count ? b.terms[in_b].atom : INT64_MAX;
        struct formula_term term = {next_a < next_b ? next_a : next_b, 0};
        if (next_a == term.atom)
            term.factor = a.terms[in_a++].factor;
        if (next_b == term.atom)
            term.factor = multiply_add(term.factor, b.terms[in_b++].factor, factor);
        if (term.factor == 0)
            continue;
        if (sum.count == MOST_TERMS)
            return FORMULA_UNKNOWN;
        sum.terms[sum.count++] = term;
    }
    return sum;
}

struct formula formula_scale(struct formula formula, int64_t factor)
{
    return formula_add(formula_of_constant(0), formula, factor);
}

struct formula formula_divide(struct formula formula, int64_t divisor)
{
    if (divisor == -1)
        return formula_scale(formula, -1);
    if (divisor == 0 || formula.constant % divisor != 0)
        return FORMULA_UNKNOWN;
    formula.constant /= divisor;
    for (int at = 0; at < formula.count; at++) {
        if (formula.terms[at].factor % divisor != 0)
            return FORMULA_UNKNOWN;
        formula.terms[at].factor /= divisor;
    }
    return formula;
}

int64_t formula_factor_of(const struct formula *formula, int64_t atom)
{
    FORMULA_EACH (term, formula)
        if (term->atom == atom)
            return term->factor;
    return 0;
}
