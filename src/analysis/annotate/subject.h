// The code that is to be annotated: a function with its constructs, one construct, or a file.
#pragma once

#include "analysis/code/lookup.h"

struct subject {
    const char *title; // Belongs to the tree.
    struct function_choice functions;
    row_id file; // NO_ID unless it is a whole file.
};

// Takes FILE or FILE:LINE, where the end of a path will do. The line is a directive's, or any
// sampled line of a function. `*is_location` tells whether `name` was one of these at all.
struct error *subject_find_location(struct subject *subject, const struct call_tree *tree,
                                    const char *name, bool *is_location);
// Call after filling `functions`.
void subject_of_functions(struct subject *subject, const struct call_tree *tree);
void subject_deinit(struct subject *subject); // Suits SCOPED.

bool subject_has(const struct subject *subject, const struct call_tree *tree, int32_t function,
                 row_id file);
