#include "symbols/loops/solver.h"

#include <string.h>

// A product may be solved in terms of its own factor, which would be substituted without end.
enum { MOST_SUBSTITUTIONS = 200 };

struct equation {
    value_id value;
    int64_t number;
};

typedef VECTOR(struct equation) equations;

static struct formula reduce(struct solver *solver, struct formula formula);

static struct formula reduce_input(struct solver *solver, const struct atom *atom, int input)
{
    return reduce(solver, values_formula(solver->values, atom->inputs[input]));
}

static struct formula reduce_atom(struct solver *solver, int64_t id)
{
    if (--solver->budget < 0)
        return FORMULA_UNKNOWN;
    const struct atom *atom = &solver->values->atoms.items[id];
    if (atom->kind == ATOM_PRODUCT) {
        struct formula left = reduce_input(solver, atom, 0), right = reduce_input(solver, atom, 1);
        if (formula_is_constant(left) || formula_is_constant(right))
            return formula_is_constant(left) ? formula_scale(right, left.constant)
                                             : formula_scale(left, right.constant);
    } else if (atom->kind == ATOM_QUOTIENT) {
        struct formula dividend = reduce_input(solver, atom, 0);
        if (formula_is_constant(dividend))
            return formula_of_constant(dividend.constant >> atom->bits);
    }
    VECTOR_EACH (solved, &solver->solved)
        if (solved->atom == id)
            return reduce(solver, solved->value);
    return formula_of_atom(id);
}

// Gives the formula in terms of unsolved atoms.
static struct formula reduce(struct solver *solver, struct formula formula)
{
    if (formula.count <= 0)
        return formula;
    struct formula reduced = formula_of_constant(formula.constant);
    FORMULA_EACH (term, &formula)
        reduced = formula_add(reduced, reduce_atom(solver, term->atom), term->factor);
    return reduced;
}

// An equation that contradicts the earlier ones has no atom left, and so is dropped.
static void add_equation(struct solver *solver, struct formula formula, int64_t number)
{
    solver->budget = MOST_SUBSTITUTIONS;
    struct formula zero = formula_add(reduce(solver, formula), formula_of_constant(number), -1);
    for (int64_t at = zero.count; at-- > 0;) {
        struct formula_term term = zero.terms[at];
        struct formula value =
            formula_add(formula_of_atom(term.atom), formula_divide(zero, term.factor), -1);
        if (formula_is_known(value)) {
            VECTOR_PUSH(&solver->solved, (struct solved_atom){term.atom, value});
            return;
        }
    }
}

// A negative 32-bit integer has zeros above it in its register. No address lies just below 2^32.
static int64_t widen(uint64_t number)
{
    return number >> 28 == 0xf ? (int32_t)number : (int64_t)number;
}

// A register may hold only the low half of a value, so the largest numbers are believed first.
static int compare_largest(const void *left, const void *right)
{
    const struct equation *a = left, *b = right;
    return a->number != b->number ? ORDER((uint64_t)b->number, (uint64_t)a->number)
                                  : ORDER(a->value, b->value);
}

static void add_equations(struct solver *solver, equations *list)
{
    VECTOR_SORT(list, compare_largest);
    VECTOR_EACH (equation, list)
        add_equation(solver, values_formula(solver->values, equation->value), equation->number);
}

static bool read_slot(struct solver *solver, const struct stack_slot *slot,
                      const struct arch_registers *registers, int64_t *ret)
{
    int64_t address;
    if (!solver_evaluate(solver, values_formula(solver->values, slot->address), &address))
        return false;
    uint64_t offset = address - (registers->general[ARCH_SP] - ARCH_FRAME_BELOW_BYTES);
    uint64_t kept = LESSER(registers->frame_end, sizeof registers->frame);
    if (offset < registers->frame_first || offset >= kept || offset + slot->size > kept)
        return false;
    uint64_t number = 0;
    memcpy(&number, registers->frame + offset, slot->size);
    *ret = widen(number);
    return true;
}

void solver_init(struct solver *solver, struct machine_code *code, int32_t position,
                 const struct arch_registers *registers, uint64_t bias)
{
    struct values *values = machine_code_values(code);
    *solver = (struct solver){.values = values};
    SCOPED(free_pointer) value_id *holders = memory_zeroed(values->holder_count, sizeof *holders);
    values_before(values, position, holders);
    add_equation(solver, values_bias(values), (int64_t)bias);
    add_equation(solver, values_thread_pointer(values), (int64_t)registers->thread_pointer);

    SCOPED(vector_deinit) equations list = {0};
    for (int number = 0; number < ARCH_GENERAL_REGISTERS; number++)
        VECTOR_PUSH(&list, (struct equation){holders[number], widen(registers->general[number])});
    // The registers tell where the slots are.
    size_t given = solver->solved.count;
    add_equations(solver, &list);
    for (size_t slot = 0; slot < values->slots.count; slot++) {
        struct equation equation = {.value = holders[FIRST_SLOT_HOLDER + slot]};
        if (read_slot(solver, &values->slots.items[slot], registers, &equation.number))
            VECTOR_PUSH(&list, equation);
    }
    solver->solved.count = given;
    add_equations(solver, &list);
    // A product whose one factor is known by now gives the other.
    add_equations(solver, &list);
}

void solver_deinit(struct solver *solver)
{
    vector_deinit(&solver->solved);
}

bool solver_evaluate(struct solver *solver, struct formula formula, int64_t *ret)
{
    solver->budget = MOST_SUBSTITUTIONS;
    struct formula reduced = reduce(solver, formula);
    *ret = reduced.constant;
    return formula_is_constant(reduced);
}
