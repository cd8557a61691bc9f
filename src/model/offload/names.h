// Names the items of target constructs' map clauses.
//
// Clang passes each item's text. GCC passes none, and its order of items differs between kinds of
// construct, languages and versions. So an item of GCC's is named only on evidence: a variable that
// debug information places at its address, or else being the one item of its map type that is left
// when the directive has one such variable left.
#pragma once

#include "model/rows/build.h"

// Both are "" if unknown, and belong to the profile's pool.
struct mapped_name {
    const char *variable, *section;
};

// By position among the model's mapped variables. The caller frees the result.
struct mapped_name *mapped_names_of(struct build *build);
