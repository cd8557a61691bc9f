// Weights summed over everything but their stack, thread, region and state.
#pragma once

#include "query/samples.h"

struct context {
    int32_t node; // One of those that were summed.
    row_id thread;
    const char *region, *state; // "" if unknown.
    struct amount amount;
};

struct contexts {
    VECTOR(struct context) rows; // In order of first appearance.
    struct pool pool;
};

// Nodes with the same number in `place_of` are summed together; NULL keeps all nodes apart.
void contexts_init(struct contexts *contexts, const struct weights *weights,
                   const int32_t *place_of);
void contexts_deinit(struct contexts *contexts); // Suits SCOPED.
