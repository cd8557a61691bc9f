// The weights summed over the call tree.
#pragma once

#include "query/samples.h"

struct node_flow {
    struct amount self, total;
    int32_t first_callee, next_sibling; // Among the nodes with weight; NO_ID if there is none.
};

struct flow {
    const struct call_tree *tree;
    struct node_flow *nodes; // By node.
    int32_t first_root;
};

void flow_init(struct flow *flow, const struct weights *weights);
void flow_deinit(struct flow *flow); // Suits SCOPED.

// Adds each node's total to totals[keys[node]], except under a node with the same key, so that a
// sample counts once however often its stack has the key. A key of NO_ID is skipped.
void flow_sum_once(const struct flow *flow, const int32_t *keys, size_t key_count,
                   struct amount *totals);
