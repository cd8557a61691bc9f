// The tree of a function's callers, or of its callees. Each sample counts once in it.
#pragma once

#include "analysis/code/lookup.h"
#include "query/samples.h"

struct relatives_options {
    bool callees;
    bool fold_recursion;
    int depth;        // 0 for no limit.
    double threshold; // The least share of the function's total that a branch must have.
};

struct relative {
    int32_t function;
    int32_t depth; // 0 for the function itself.
    // The call between it and its parent in this tree; for the function itself, its declaration.
    row_id file;
    int32_t line;
    bool inlined; // That call was.
    struct amount total;
    // Among callees its own self; among callers, the part that is the function's self.
    struct amount self;
};

struct relatives {
    VECTOR(struct relative) rows; // Depth first, heavier branches first; empty without samples.
    size_t branches_cut;
    bool recursive; // Some stack has the function more than once.
};

void relatives_init(struct relatives *relatives, const struct weights *weights,
                    const struct function_choice *choice, const struct relatives_options *options);
void relatives_deinit(struct relatives *relatives); // Suits SCOPED.
