#include "analysis/code/flow.h"

void flow_init(struct flow *flow, const struct weights *weights)
{
    const struct call_tree *tree = weights->tree;
    struct node_flow *nodes = memory_zeroed(tree->nodes.count, sizeof *nodes);
    *flow = (struct flow){tree, nodes, NO_ID};
    for (size_t id = 0; id < tree->nodes.count; id++)
        nodes[id].first_callee = nodes[id].next_sibling = NO_ID;
    VECTOR_EACH (row, &weights->rows)
        amount_add(&nodes[row->node].self, row->amount);
    for (int32_t id = (int32_t)tree->nodes.count - 1; id >= 0; id--) {
        amount_add(&nodes[id].total, nodes[id].self);
        if (!(nodes[id].total.value > 0))
            continue;
        int32_t caller = tree->nodes.items[id].caller;
        int32_t *first = caller == NO_ID ? &flow->first_root : &nodes[caller].first_callee;
        nodes[id].next_sibling = *first;
        *first = id;
        if (caller != NO_ID)
            amount_add(&nodes[caller].total, nodes[id].total);
    }
}

void flow_deinit(struct flow *flow)
{
    free(flow->nodes);
}

// Depth first, and without recursion, since a stack may be of any depth.
struct flow_step {
    int32_t node; // NO_ID at the end.
    bool leaving; // Each node comes twice: before its callees and after them.
};

static struct flow_step flow_next(const struct flow *flow, struct flow_step step)
{
    const struct node_flow *node = &flow->nodes[step.node];
    int32_t onward = step.leaving ? node->next_sibling : node->first_callee;
    if (onward != NO_ID)
        return (struct flow_step){onward, false};
    return (struct flow_step){step.leaving ? flow->tree->nodes.items[step.node].caller : step.node,
                              true};
}

void flow_sum_once(const struct flow *flow, const int32_t *keys, size_t key_count,
                   struct amount *totals)
{
    SCOPED(free_pointer) int32_t *open = memory_zeroed(key_count, sizeof *open);
    for (struct flow_step step = {flow->first_root, false}; step.node != NO_ID;
         step = flow_next(flow, step)) {
        int32_t key = keys[step.node];
        if (key == NO_ID)
            continue;
        if (step.leaving)
            open[key]--;
        else if (open[key]++ == 0)
            amount_add(&totals[key], flow->nodes[step.node].total);
    }
}
