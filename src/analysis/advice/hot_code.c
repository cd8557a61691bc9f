#include "analysis/advice/hot_code.h"

#include "base/units.h"

enum { NAMED_MOST = 3 };
static const double NAMED_LEAST_SHARE = 0.05;

bool sample_is_work(const struct sample_row *sample)
{
    return sample->state == STATE_WORK && sample->event == NO_ID && sample->site != NO_ID;
}

bool sample_is_serial_work(const struct ledger *ledger, const struct sample_row *sample)
{
    if (!sample_is_work(sample) || !ledger->counted[sample->thread])
        return false;
    const struct site_row *site = &ledger->profile->sites.items[sample->site];
    return site->level == 0 && ledger_is_main(ledger, site->process);
}

bool sample_is_in_own_code(struct ledger *ledger, const struct sample_row *sample)
{
    const struct call_tree *tree = ledger_tree(ledger);
    int32_t node = tree->places[sample - ledger->profile->samples.items].node;
    return call_tree_function_at(tree, node)->kind != CODE_LABEL;
}

static const char *sample_library_call(struct ledger *ledger, const struct sample_row *sample)
{
    const struct call_tree *tree = ledger_tree(ledger);
    int32_t call = tree->places[sample - ledger->profile->samples.items].library_call;
    return call == NO_ID ? "" : tree->functions.items[call].name;
}

static const char *owner_name(const struct call_tree *tree, int32_t node)
{
    return tree->functions.items[call_tree_function_at(tree, node)->owner].name;
}

struct spot spot_of_node(struct ledger *ledger, int32_t node)
{
    const struct call_tree *tree = ledger_tree(ledger);
    const struct code_node *row = &tree->nodes.items[node];
    return spot_at(ledger->profile, &ledger->pool, owner_name(tree, node), row->file, row->line);
}

// The innermost frame that the user can edit, or else the innermost.
static int32_t own_node(const struct call_tree *tree, int32_t innermost)
{
    for (int32_t node = innermost; node != NO_ID; node = tree->nodes.items[node].caller)
        if (call_tree_function_at(tree, node)->kind != CODE_LABEL &&
            !path_is_system(call_tree_path(tree, tree->nodes.items[node].file)))
            return node;
    return innermost;
}

const char *hot_function_of(struct ledger *ledger, const struct sample_row *sample)
{
    const struct call_tree *tree = ledger_tree(ledger);
    return owner_name(tree,
                      own_node(tree, tree->places[sample - ledger->profile->samples.items].node));
}

static void add_to_spot(struct hot_spot *spot, const struct hot_spot *stack)
{
    double value_s = spot->value_s + stack->value_s;
    if (stack->node_s > spot->node_s)
        *spot = *stack;
    spot->value_s = value_s;
}

static int heavier_first(const void *left, const void *right)
{
    const struct hot_spot *a = left, *b = right;
    return a->value_s != b->value_s ? ORDER(b->value_s, a->value_s) : ORDER(a->node, b->node);
}

static void group_stacks(struct hot_code *hot, const struct call_tree *tree,
                         const struct hot_spot *stacks)
{
    SCOPED(index_deinit) struct index functions = {0}, lines = {0};
    for (size_t node = 0; node < tree->nodes.count; node++) {
        if (!(stacks[node].value_s > 0))
            continue;
        const struct code_node *row = &tree->nodes.items[node];
        int32_t key[] = {tree->functions.items[row->function].owner, row->file, row->line};
        bool added;
        int32_t at = index_add(&functions, key, sizeof *key, &added);
        add_to_spot(added ? VECTOR_ADD(&hot->functions) : &hot->functions.items[at], &stacks[node]);
        at = index_add(&lines, key, sizeof key, &added);
        add_to_spot(added ? VECTOR_ADD(&hot->lines) : &hot->lines.items[at], &stacks[node]);
    }
    VECTOR_SORT(&hot->functions, heavier_first);
    VECTOR_SORT(&hot->lines, heavier_first);
}

void hot_code_init(struct hot_code *hot, struct ledger *ledger, sample_picker *pick,
                   const void *context)
{
    *hot = (struct hot_code){0};
    const struct profile *profile = ledger->profile;
    const struct call_tree *tree = ledger_tree(ledger);
    SCOPED(free_pointer) struct hot_spot *stacks = memory_zeroed(tree->nodes.count, sizeof *stacks);
    VECTOR_EACH (sample, &profile->samples) {
        size_t id = sample - profile->samples.items;
        double share = ledger->sample_shares[id] / GREATER(ledger->rank_count, 1);
        double value_s = share > 0 ? share * pick(sample, context) : 0;
        if (!(value_s > 0))
            continue;
        int32_t node = own_node(tree, tree->places[id].node);
        add_to_spot(&stacks[node],
                    &(struct hot_spot){owner_name(tree, node), value_s, node,
                                       sample_library_call(ledger, sample), value_s});
        stacks[node].node_s = GREATER(stacks[node].node_s, stacks[node].value_s / 2);
        hot->total_s += value_s;
    }
    group_stacks(hot, tree, stacks);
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
        const struct hot_spot *spot = &hot->functions.items[at];
        double share = spot->value_s / hot->total_s;
        if (at == 0 || share >= NAMED_LEAST_SHARE)
            list = pool_format(pool, "%s%s%s (%s)", list, at ? ", " : "", spot->function,
                               SHARE_TEXT(share));
    }
    return list;
}
