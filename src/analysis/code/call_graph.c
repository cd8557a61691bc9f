#include "analysis/code/call_graph.h"

#include "analysis/code/flow.h"

// A function's weight may arrive over several calls, so a call needs less than a function.
static const double EDGE_PART_OF_THRESHOLD = 0.2;

// Code that takes the time comes before the long chains of callers that merely lead to it.
static int by_interest(const void *left, const void *right)
{
    enum { SELF_WEIGHT = 8 };
    const struct code_total *a = left, *b = right;
    int order = ORDER(SELF_WEIGHT * b->self.value + b->total.value,
                      SELF_WEIGHT * a->self.value + a->total.value);
    return order ? order : code_total_order(a, b);
}

static void prune_functions(struct call_graph *graph, int limit, double threshold)
{
    struct code_totals *functions = &graph->functions;
    VECTOR_SORT(&functions->rows, by_interest);
    size_t kept = 0;
    VECTOR_EACH (row, &functions->rows)
        if ((!limit || kept < (size_t)limit) &&
            row->total.value >= threshold * functions->whole.value)
            functions->rows.items[kept++] = *row;
    graph->functions_pruned = functions->rows.count - kept;
    functions->rows.count = kept;
}

// Gives each node the number of the edge that leads into it, or NO_ID.
static void find_edges(struct call_graph *graph, const struct call_tree *tree,
                       enum code_grouping grouping, int32_t *edge_of)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    // Both hold a position plus one, and 0 for none.
    int32_t *positions = pool_zeroed(&pool, tree->functions.count, sizeof *positions);
    int32_t *nearest = pool_zeroed(&pool, tree->nodes.count, sizeof *nearest);
    bool *pruned = pool_zeroed(&pool, tree->nodes.count, sizeof *pruned);
    for (size_t at = 0; at < graph->functions.rows.count; at++)
        positions[graph->functions.rows.items[at].function] = (int32_t)at + 1;

    SCOPED(index_deinit) struct index edges = {0};
    for (size_t id = 0; id < tree->nodes.count; id++) {
        const struct code_node *node = &tree->nodes.items[id];
        const struct code_function *function = &tree->functions.items[node->function];
        int32_t to = positions[code_grouped_function(tree, id, grouping)];
        int32_t from = node->caller == NO_ID ? 0 : nearest[node->caller];
        nearest[id] = to ? to : from;
        pruned[id] = !to;
        edge_of[id] = NO_ID;
        if (!from || !to || (from == to && code_is_body(function) && !pruned[node->caller]))
            continue;
        int32_t key[] = {from, to};
        bool added;
        edge_of[id] = index_add(&edges, key, sizeof key, &added);
        if (added)
            VECTOR_PUSH(&graph->edges,
                        (struct call_edge){.caller = from - 1, .callee = to - 1, .indirect = true});
        graph->edges.items[edge_of[id]].indirect &= pruned[node->caller];
    }
}

void call_graph_init(struct call_graph *graph, const struct weights *weights,
                     enum code_grouping grouping, int limit, double threshold)
{
    *graph = (struct call_graph){0};
    code_totals_init(&graph->functions, weights, grouping);
    prune_functions(graph, limit, threshold);

    const struct call_tree *tree = weights->tree;
    SCOPED(free_pointer) int32_t *edge_of = memory_zeroed(tree->nodes.count, sizeof *edge_of);
    find_edges(graph, tree, grouping, edge_of);
    SCOPED(flow_deinit) struct flow flow;
    flow_init(&flow, weights);
    SCOPED(free_pointer) struct amount *sums = memory_zeroed(graph->edges.count, sizeof *sums);
    flow_sum_once(&flow, edge_of, graph->edges.count, sums);

    size_t kept = 0;
    VECTOR_EACH (edge, &graph->edges) {
        edge->amount = sums[edge - graph->edges.items];
        if (edge->amount.value > EDGE_PART_OF_THRESHOLD * threshold * weights->whole.value)
            graph->edges.items[kept++] = *edge;
    }
    graph->edges.count = kept;
}

void call_graph_deinit(struct call_graph *graph)
{
    code_totals_deinit(&graph->functions);
    vector_deinit(&graph->edges);
}
