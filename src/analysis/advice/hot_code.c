#include "analysis/advice/hot_code.h"

#include "base/units.h"
#include "profile/sample_causes.h"

enum { NAMED_MOST = 3 };
static const double NAMED_LEAST_SHARE = 0.05;

bool weight_is_work(const struct weight *weight)
{
    return weight->sample && weight->state == STATE_WORK;
}

bool weight_is_serial_work(struct query *query, const struct weight *weight)
{
    if (!weight_is_work(weight) || !query->counted[weight->thread])
        return false;
    const struct site_row *site = &query->profile->sites.items[weight->site];
    return site->level == 0 && query_role(query, site->process)->is_main;
}

bool weight_is_in_own_code(struct query *query, const struct weight *weight)
{
    const struct call_tree *tree = query_tree(query);
    int32_t node = weight->code_node;
    return call_tree_function_at(tree, node)->kind != CODE_LABEL;
}

static const char *library_call_of(struct query *query, const struct weight *weight)
{
    const struct call_tree *tree = query_tree(query);
    const char *labelled = sample_library_call(query->profile, weight->sample);
    if (labelled)
        return labelled;
    int32_t call = weight->library_call;
    return call == NO_ID ? "" : tree->functions.items[call].name;
}

static const char *owner_name(const struct call_tree *tree, int32_t node)
{
    return tree->functions.items[call_tree_function_at(tree, node)->owner].name;
}

// The innermost frame that the user can edit, or else the innermost.
static int32_t own_node(const struct call_tree *tree, const struct weight *weight)
{
    int32_t innermost = weight->code_node;
    for (int32_t node = innermost; node != NO_ID; node = tree->nodes.items[node].caller)
        if (call_tree_function_at(tree, node)->kind != CODE_LABEL &&
            !path_is_system(call_tree_path(tree, tree->nodes.items[node].file)))
            return node;
    return innermost;
}

static void add_stack(struct hot_spot *entry, const struct hot_spot *stack)
{
    double value_s = entry->value_s + stack->value_s;
    if (stack->node_s > entry->node_s)
        *entry = *stack;
    entry->value_s = value_s;
}

static int heavier_first(const void *left, const void *right)
{
    const struct hot_spot *a = left, *b = right;
    return a->value_s != b->value_s ? ORDER(b->value_s, a->value_s) : ORDER(a->node, b->node);
}

// The picked samples by call-tree node. A rule often picks few of a large tree's nodes.
struct hot_stacks {
    int32_t *numbers; // By node: one more than its position among the spots, or 0.
    VECTOR(struct hot_spot) spots;
};

static void group_stacks(struct hot_code *hot, const struct call_tree *tree,
                         const struct hot_stacks *stacks)
{
    SCOPED(index_deinit) struct index functions = {0}, lines = {0};
    for (size_t node = 0; node < tree->nodes.count; node++) {
        if (!stacks->numbers[node])
            continue;
        const struct hot_spot *stack = &stacks->spots.items[stacks->numbers[node] - 1];
        const struct code_node *row = &tree->nodes.items[node];
        int32_t key[] = {tree->functions.items[row->function].owner, row->file, row->line};
        bool added;
        int32_t at = index_add(&functions, key, sizeof *key, &added);
        add_stack(added ? VECTOR_ADD(&hot->functions) : &hot->functions.items[at], stack);
        at = index_add(&lines, key, sizeof key, &added);
        add_stack(added ? VECTOR_ADD(&hot->lines) : &hot->lines.items[at], stack);
    }
    VECTOR_SORT(&hot->functions, heavier_first);
    VECTOR_SORT(&hot->lines, heavier_first);
}

static void rank_code(struct hot_code *hot, struct query *query, enum measure_kind measure,
                      weight_picker *pick, const void *context,
                      int32_t (*node_of)(const struct call_tree *, const struct weight *))
{
    *hot = (struct hot_code){0};
    const struct weights *weights = query_weights_by(query, measure);
    const struct call_tree *tree = query_tree(query);
    SCOPED(free_pointer) int32_t *numbers = memory_zeroed(tree->nodes.count, sizeof *numbers);
    struct hot_stacks stacks = {.numbers = numbers};
    VECTOR_EACH (weight, &weights->rows) {
        double factor = weight->sample ? pick(weight, context) : 0;
        double value_s = factor * weight->amount.value / GREATER(query->rank_count, 1);
        if (!(value_s > 0))
            continue;
        int32_t node = node_of(tree, weight);
        if (!numbers[node]) {
            (void)VECTOR_ADD(&stacks.spots);
            numbers[node] = (int32_t)stacks.spots.count;
        }
        struct hot_spot *stack = &stacks.spots.items[numbers[node] - 1];
        add_stack(stack, &(struct hot_spot){owner_name(tree, node), value_s, node,
                                            library_call_of(query, weight), weight->site, value_s});
        stack->node_s = GREATER(stack->node_s, stack->value_s / 2);
        hot->total_s += value_s;
        hot->samples += weight->amount.samples;
    }
    group_stacks(hot, tree, &stacks);
    vector_deinit(&stacks.spots);
}

void hot_code_init(struct hot_code *hot, struct query *query, enum measure_kind measure,
                   weight_picker *pick, const void *context)
{
    rank_code(hot, query, measure, pick, context, own_node);
}

void hot_callers_init(struct hot_code *hot, struct query *query, enum measure_kind measure,
                      weight_picker *pick, const void *context)
{
    rank_code(hot, query, measure, pick, context, weight_calling_node);
}

void hot_code_deinit(struct hot_code *hot)
{
    vector_deinit(&hot->functions);
    vector_deinit(&hot->lines);
}

const char *hot_code_list(const struct hot_code *hot, struct pool *pool)
{
    const char *list = "";
    for (size_t at = 0; at < LESSER(hot->functions.count, NAMED_MOST); at++) {
        const struct hot_spot *entry = &hot->functions.items[at];
        double share = entry->value_s / hot->total_s;
        if (at == 0 || share >= NAMED_LEAST_SHARE)
            list = pool_format(pool, "%s%s%s (%s)", list, at ? ", " : "", entry->function,
                               SHARE_TEXT(share));
    }
    return list;
}
