#include "analysis/code/relatives.h"

#include "analysis/code/flow.h"
#include "analysis/code/paths.h"

enum { ROOT = 0 };

// A branch comes after its parent.
struct branch {
    struct relative relative;
    int32_t parent;
};

struct relatives_builder {
    const struct call_tree *tree;
    const struct function_choice *choice;
    const struct relatives_options *options;
    struct flow flow;
    VECTOR(struct branch) branches;
    struct index keys;
    bool recursive;
};

static bool is_chosen(const struct relatives_builder *builder, int32_t node)
{
    return function_choice_has(builder->choice, builder->tree,
                               builder->tree->nodes.items[node].function);
}

static int32_t add_branch(struct relatives_builder *builder, int32_t parent,
                          struct relative relative)
{
    int32_t key[] = {parent, relative.function, relative.file, relative.line};
    bool added;
    int32_t id = index_add(&builder->keys, key, sizeof key, &added);
    relative.depth = parent == NO_ID ? 0 : builder->branches.items[parent].relative.depth + 1;
    if (added)
        VECTOR_PUSH(&builder->branches, (struct branch){relative, parent});
    builder->branches.items[id].relative.inlined &= relative.inlined;
    return id;
}

// The branch for `function` under `parent`, or if it is folded, the one above that has it already.
static int32_t follow_call(struct relatives_builder *builder, int32_t parent, int32_t function,
                           int32_t caller, int32_t callee)
{
    const struct code_node *nodes = builder->tree->nodes.items;
    const struct code_function *functions = builder->tree->functions.items;
    for (int32_t above = parent; builder->options->fold_recursion && above != NO_ID;
         above = builder->branches.items[above].parent) {
        int32_t there = builder->branches.items[above].relative.function;
        if (there == function ||
            (!builder->options->callees && functions[there].owner == functions[function].owner))
            return above;
    }
    return add_branch(builder, parent,
                      (struct relative){.function = function,
                                        .file = nodes[caller].file,
                                        .line = nodes[caller].line,
                                        .inlined = nodes[callee].inlined});
}

static void grow_callees(struct relatives_builder *builder)
{
    const struct call_tree *tree = builder->tree;
    SCOPED(free_pointer) int32_t *branch_of = memory_zeroed(tree->nodes.count, sizeof *branch_of);
    for (int32_t id = 0; (size_t)id < tree->nodes.count; id++) {
        const struct code_node *node = &tree->nodes.items[id];
        const struct node_flow *flow = &builder->flow.nodes[id];
        int32_t parent = node->caller == NO_ID ? NO_ID : branch_of[node->caller];
        branch_of[id] = NO_ID;
        if (!(flow->total.value > 0) || (parent == NO_ID && !is_chosen(builder, id)))
            continue;
        builder->recursive |= parent != NO_ID && is_chosen(builder, id) &&
                              !code_is_body(call_tree_function_at(tree, id));
        branch_of[id] =
            parent == NO_ID ? ROOT : follow_call(builder, parent, node->function, node->caller, id);
        struct relative *relative = &builder->branches.items[branch_of[id]].relative;
        amount_add(&relative->self, flow->self);
        amount_add(&relative->total, flow->self);
    }
}

static void climb(struct relatives_builder *builder, int32_t node, struct amount total)
{
    const struct call_tree *tree = builder->tree;
    struct amount self = builder->flow.nodes[node].self;
    int32_t branch = ROOT, most = builder->options->depth;
    for (int32_t caller; (caller = path_outward(tree, node)) != NO_ID; node = caller) {
        builder->recursive |= is_chosen(builder, caller);
        // One level beyond the limit shows that something was cut. A fold may yet come back up.
        if (most && !builder->options->fold_recursion &&
            builder->branches.items[branch].relative.depth > most)
            break;
        branch = follow_call(builder, branch, tree->nodes.items[caller].function, caller, node);
    }
    amount_add(&builder->branches.items[branch].relative.total, total);
    amount_add(&builder->branches.items[branch].relative.self, self);
}

// A sample starts from the innermost frame that the function has in its stack.
static void grow_callers(struct relatives_builder *builder)
{
    const struct call_tree *tree = builder->tree;
    SCOPED(free_pointer) struct amount *under = memory_zeroed(tree->nodes.count, sizeof *under);
    for (int32_t id = (int32_t)tree->nodes.count - 1; id >= 0; id--) {
        amount_add(&under[id], builder->flow.nodes[id].self);
        int32_t caller = tree->nodes.items[id].caller;
        if (under[id].value > 0 && is_chosen(builder, id))
            climb(builder, id, under[id]);
        else if (caller != NO_ID)
            amount_add(&under[caller], under[id]);
    }
}

static void sum_branches(struct relatives_builder *builder)
{
    for (size_t id = builder->branches.count - 1; id > ROOT; id--) {
        const struct branch *branch = &builder->branches.items[id];
        struct relative *parent = &builder->branches.items[branch->parent].relative;
        amount_add(&parent->total, branch->relative.total);
        if (!builder->options->callees)
            amount_add(&parent->self, branch->relative.self);
    }
}

// Siblings stand together, the lightest first.
static int by_family(const void *left, const void *right, void *all)
{
    int32_t first = *(const int32_t *)left, second = *(const int32_t *)right;
    const struct branch *a = (struct branch *)all + first, *b = (struct branch *)all + second;
    if (a->parent != b->parent)
        return ORDER(a->parent, b->parent);
    int order = ORDER(a->relative.total.value, b->relative.total.value);
    return order ? order : ORDER(second, first);
}

static void list_branches(struct relatives *relatives, struct relatives_builder *builder)
{
    struct branch *branches = builder->branches.items;
    size_t count = builder->branches.count;
    SCOPED(free_pointer) int32_t *order = memory_zeroed(count, sizeof *order);
    SCOPED(free_pointer) size_t *first_child = memory_zeroed(count, sizeof *first_child);
    for (size_t id = 0; id < count; id++)
        order[id] = (int32_t)id;
    qsort_r(order, count, sizeof *order, by_family, branches);
    for (size_t at = count - 1; at > ROOT; at--)
        first_child[branches[order[at]].parent] = at;

    const struct relatives_options *options = builder->options;
    SCOPED(vector_deinit) VECTOR(int32_t) pending = {0};
    VECTOR_PUSH(&pending, ROOT);
    while (pending.count > 0) {
        int32_t id = pending.items[--pending.count];
        const struct relative *relative = &branches[id].relative;
        if (relative->total.value < options->threshold * branches[ROOT].relative.total.value ||
            (options->depth && relative->depth > options->depth)) {
            relatives->branches_cut++;
        } else if (relative->total.value > 0) {
            VECTOR_PUSH(&relatives->rows, *relative);
            for (size_t at = first_child[id]; at < count && branches[order[at]].parent == id; at++)
                VECTOR_PUSH(&pending, order[at]);
        }
    }
}

void relatives_init(struct relatives *relatives, const struct weights *weights,
                    const struct function_choice *choice, const struct relatives_options *options)
{
    struct relatives_builder builder = {
        .tree = weights->tree, .choice = choice, .options = options};
    flow_init(&builder.flow, weights);
    int32_t id = choice->functions.items[0];
    const struct code_function *function = &weights->tree->functions.items[id];
    add_branch(&builder, NO_ID,
               (struct relative){.function = id, .file = function->file, .line = function->line});
    if (options->callees)
        grow_callees(&builder);
    else
        grow_callers(&builder);
    sum_branches(&builder);
    *relatives = (struct relatives){.recursive = builder.recursive};
    list_branches(relatives, &builder);
    flow_deinit(&builder.flow);
    vector_deinit(&builder.branches);
    index_deinit(&builder.keys);
}

void relatives_deinit(struct relatives *relatives)
{
    vector_deinit(&relatives->rows);
}
