#include "analysis/code/paths.h"

#include "analysis/code/flow.h"
#include "base/hash.h"

enum { LONGEST_REPEATED = 8 };

int32_t path_outward(const struct call_tree *tree, int32_t node)
{
    int32_t caller = tree->nodes.items[node].caller;
    while (caller != NO_ID && code_is_body(call_tree_function_at(tree, node)) &&
           call_tree_function_at(tree, caller)->owner == call_tree_function_at(tree, node)->owner) {
        node = caller;
        caller = tree->nodes.items[node].caller;
    }
    return caller;
}

void path_read(struct path *path, const struct call_tree *tree, int32_t node, bool keep_openers)
{
    path->nodes.count = 0;
    for (; node != NO_ID;
         node = keep_openers ? tree->nodes.items[node].caller : path_outward(tree, node))
        VECTOR_PUSH(&path->nodes, node);
}

void path_fold_recursion(struct path *path, const struct call_tree *tree)
{
    int32_t *nodes = path->nodes.items;
    size_t kept = 0;
    for (size_t at = 0; at < path->nodes.count; at++) {
        int32_t owner = call_tree_function_at(tree, nodes[at])->owner;
        size_t inner = 0;
        while (inner < kept && call_tree_function_at(tree, nodes[inner])->owner != owner)
            inner++;
        if (inner == kept)
            nodes[kept] = nodes[at];
        kept = inner + 1;
    }
    path->nodes.count = kept;
}

void path_deinit(struct path *path)
{
    vector_deinit(&path->nodes);
}

static bool same_frame(const struct call_tree *tree, int32_t left, int32_t right)
{
    const struct code_node *a = &tree->nodes.items[left], *b = &tree->nodes.items[right];
    return a->function == b->function && a->file == b->file && a->line == b->line;
}

struct repetition path_repetition(const struct path *path, const struct call_tree *tree, size_t at)
{
    const int32_t *nodes = path->nodes.items;
    struct repetition best = {1, 1};
    for (size_t length = 1; length <= LONGEST_REPEATED; length++) {
        size_t end = at + length;
        while (end < path->nodes.count && same_frame(tree, nodes[end], nodes[end - length]))
            end++;
        size_t times = (end - at) / length;
        if (times > 1 && times * length > best.times * best.length)
            best = (struct repetition){length, times};
    }
    return best;
}

// Numbers a path by its functions and lines. The line of its innermost function is left out.
static int32_t number_path(struct index *paths, const struct path *path,
                           const struct call_tree *tree)
{
    SCOPED(vector_deinit) VECTOR(int32_t) key = {0};
    VECTOR_EACH (id, &path->nodes) {
        const struct code_node *node = &tree->nodes.items[*id];
        VECTOR_PUSH(&key, node->function);
        VECTOR_PUSH(&key, id == path->nodes.items ? 0 : node->line);
    }
    return index_add(paths, key.items, key.count * sizeof *key.items, NULL);
}

static int by_amount(const void *left, const void *right)
{
    const struct stack_pick *a = left, *b = right;
    return a->amount.value != b->amount.value ? ORDER(b->amount.value, a->amount.value)
                                              : ORDER(a->node, b->node);
}

static void pick_nodes(struct stack_picks *picks, const struct weights *weights)
{
    SCOPED(flow_deinit) struct flow flow;
    flow_init(&flow, weights);
    for (int32_t id = 0; (size_t)id < weights->tree->nodes.count; id++)
        if (flow.nodes[id].self.value > 0)
            VECTOR_PUSH(&picks->rows, (struct stack_pick){id, flow.nodes[id].self, NULL});
}

void stack_picks_heaviest(struct stack_picks *picks, const struct weights *weights, bool fold)
{
    *picks = (struct stack_picks){0};
    SCOPED(stack_picks_deinit) struct stack_picks nodes = {0};
    pick_nodes(&nodes, weights);
    VECTOR_SORT(&nodes.rows, by_amount);
    SCOPED(index_deinit) struct index paths = {0};
    SCOPED(path_deinit) struct path path = {0};
    VECTOR_EACH (pick, &nodes.rows) {
        path_read(&path, weights->tree, pick->node, false);
        if (fold)
            path_fold_recursion(&path, weights->tree);
        size_t number = number_path(&paths, &path, weights->tree);
        if (number < picks->rows.count)
            amount_add(&picks->rows.items[number].amount, pick->amount);
        else
            VECTOR_PUSH(&picks->rows, *pick);
    }
    VECTOR_SORT(&picks->rows, by_amount);
}

static const struct weight *weight_at(const struct weights *weights, const double *sums,
                                      double position)
{
    size_t low = 0, high = weights->rows.count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sums[middle] > position)
            high = middle;
        else
            low = middle + 1;
    }
    return &weights->rows.items[low];
}

void stack_picks_random(struct stack_picks *picks, const struct weights *weights, int count,
                        uint64_t seed)
{
    *picks = (struct stack_picks){0};
    SCOPED(free_pointer) double *sums = memory_zeroed(weights->rows.count, sizeof *sums);
    for (size_t at = 0; at < weights->rows.count; at++)
        sums[at] = (at ? sums[at - 1] : 0) + weights->rows.items[at].amount.value;
    for (int draw = 1; draw <= count && weights->rows.count; draw++) {
        double chance = ldexp((double)hash_mix(hash_mix(seed) + draw), -64);
        const struct weight *row = weight_at(weights, sums, chance * weights->whole.value);
        VECTOR_PUSH(&picks->rows,
                    (struct stack_pick){row->node, {.value = weights->whole.value / count}, row});
    }
}

void stack_picks_deinit(struct stack_picks *picks)
{
    vector_deinit(&picks->rows);
}
