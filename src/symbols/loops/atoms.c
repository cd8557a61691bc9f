// Stores a function's formulas and atoms, each of them once.
#include "symbols/loops/values.h"

#include <string.h>

// Most values are a bare atom, and need no room: an odd one is the atom's number, and an even one
// that of a stored formula.
struct formula values_formula(const struct values *values, value_id value)
{
    struct formula formula = FORMULA_UNKNOWN;
    const struct index_key *stored = values->formulas.keys.items;
    if (value % 2 == 0)
        memcpy(&formula, stored[value / 2].bytes, stored[value / 2].size);
    return value != NO_VALUE && value % 2 ? formula_of_atom(value / 2) : formula;
}

value_id values_store(struct values *values, struct formula formula)
{
    if (!formula_is_known(formula))
        return NO_VALUE;
    if (formula.count == 1 && formula.constant == 0 && formula.terms[0].factor == 1)
        return 2 * (value_id)formula.terms[0].atom + 1;
    size_t size = offsetof(struct formula, terms) + formula.count * sizeof *formula.terms;
    return 2 * index_add(&values->formulas, &formula, size, NULL);
}

struct formula values_define(struct values *values, struct atom atom, int32_t first, int32_t second)
{
    int32_t key[] = {atom.kind, first, second, atom.bits};
    struct atom *stored = UPSERT(&values->atoms.index, &values->atoms, key, sizeof key);
    *stored = atom;
    return formula_of_atom(POSITION_IN(&values->atoms, stored));
}

static struct formula derive(struct values *values, enum atom_kind kind, value_id first,
                             value_id second, int bits)
{
    struct atom atom = blank_atom(kind, FLOW_NONE);
    atom.inputs[0] = first;
    atom.inputs[1] = second;
    atom.bits = bits;
    return values_define(values, atom, first, second);
}

struct formula values_bias(struct values *values)
{
    return derive(values, ATOM_BIAS, NO_VALUE, NO_VALUE, 0);
}

struct formula values_thread_pointer(struct values *values)
{
    return derive(values, ATOM_THREAD_POINTER, NO_VALUE, NO_VALUE, 0);
}

// Multiplied out, so that (i + 1) * n and i * n + n are the same formula.
struct formula values_product(struct values *values, struct formula a, struct formula b)
{
    if (!formula_is_known(a) || !formula_is_known(b) || a.count * b.count > MOST_TERMS)
        return FORMULA_UNKNOWN;
    struct formula product = formula_scale(a, b.constant);
    b.constant = 0;
    product = formula_add(product, b, a.constant);
    FORMULA_EACH (left, &a)
        FORMULA_EACH (right, &b) {
            value_id low = values_store(values, formula_of_atom(LESSER(left->atom, right->atom)));
            value_id high = values_store(values, formula_of_atom(GREATER(left->atom, right->atom)));
            struct formula both = derive(values, ATOM_PRODUCT, low, high, 0);
            product = formula_add(product, formula_scale(both, left->factor), right->factor);
        }
    return product;
}

struct formula values_quotient(struct values *values, struct formula dividend, int bits)
{
    if (formula_is_constant(dividend))
        return formula_of_constant(dividend.constant >> bits);
    struct formula exact = formula_divide(dividend, (int64_t)1 << bits);
    if (formula_is_known(exact) || !formula_is_known(dividend))
        return exact;
    return derive(values, ATOM_QUOTIENT, values_store(values, dividend), NO_VALUE, bits);
}

struct formula values_loaded(struct values *values, value_id address, value_id memory, int bits)
{
    return address == NO_VALUE ? FORMULA_UNKNOWN
                               : derive(values, ATOM_LOADED, address, memory, bits);
}
