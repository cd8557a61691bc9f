// Finds the values of formulas from a sample's registers.
//
// Each register and stack slot gives an equation: its formula at the sampled instruction equals the
// number that it held. A formula is known if it follows from these, even where its atoms are not.
#pragma once

#include "base/arch.h"
#include "symbols/loops/machine_code.h"

struct solved_atom {
    int64_t atom;
    struct formula value; // In terms of atoms that were unsolved at the time.
};

struct solver {
    struct values *values;
    VECTOR(struct solved_atom) solved;
    int budget; // Of steps for the current question.
};

// `position` is that of the instruction that was to run next.
void solver_init(struct solver *solver, struct machine_code *code, int32_t position,
                 const struct arch_registers *registers, uint64_t bias);
void solver_deinit(struct solver *solver); // Suits SCOPED.
// Fails if the formula does not follow from the sample.
bool solver_evaluate(struct solver *solver, struct formula formula, int64_t *ret);
