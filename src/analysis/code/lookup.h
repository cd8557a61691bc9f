// Finds the function that a user means by a name.
#pragma once

#include "query/samples.h"

enum name_match { NAME_UNKNOWN, NAME_NEAR, NAME_AMBIGUOUS, NAME_FOUND };

// Several functions only if nothing that a user could type tells them apart.
struct function_choice {
    VECTOR(int32_t) functions; // Ids in the tree.
    enum name_match match;     // Also after an error.
};

// Takes a name, its end after "::", the same in other letter case, or a linker symbol, among the
// functions in the tree's stacks. "NAME@FILE", "NAME@FILE:LINE" or "NAME@MODULE" picks one of
// several. The error for an unknown or ambiguous name lists the near matches.
struct error *function_choice_init(struct function_choice *choice, const struct weights *weights,
                                   const char *name);
void function_choice_deinit(struct function_choice *choice); // Suits SCOPED.

// Whether a function is chosen, or is a construct's body in a chosen one.
bool function_choice_has(const struct function_choice *choice, const struct call_tree *tree,
                         int32_t function);
