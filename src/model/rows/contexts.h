// Turns the calls that the agent noted at a fork into the stack of a region's callers.
//
// The stack starts at the call of the function that holds the directive, be that inlined or not. It
// ends at the region or task around it, at the first recursive call, or where the agent's list
// does. The compiler may copy one call of the source, so contexts that pass through the same lines
// get the same stack.
#pragma once

#include "model/rows/build.h"

struct context_table {
    struct build *build;
    KEYED(row_id) by_record; // By the model's context and the region.
    KEYED(row_id) by_source; // By the calling stack and the call's place in the source.
};

// `context` is a position among the model's, or NO_ID, and `region` is a site. Gives a stack row,
// or NO_ID if no caller is known.
row_id contexts_stack(struct context_table *table, row_id context, row_id region);
void context_table_deinit(struct context_table *table);
