// The heaviest functions and the calls between them.
#pragma once

#include "analysis/code/totals.h"

struct call_edge {
    int32_t caller, callee; // Positions among the graph's functions.
    bool indirect;          // Functions that were pruned lie between them.
    struct amount amount;   // Once a sample.
};

struct call_graph {
    struct code_totals functions; // Those that are kept.
    VECTOR(struct call_edge) edges;
    size_t functions_pruned;
};

// `grouping` is by function or by construct. `limit` may be 0; `threshold` is a share of the whole.
void call_graph_init(struct call_graph *graph, const struct weights *weights,
                     enum code_grouping grouping, int limit, double threshold);
void call_graph_deinit(struct call_graph *graph); // Suits SCOPED.
