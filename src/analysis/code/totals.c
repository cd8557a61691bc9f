#include "analysis/code/totals.h"

#include "analysis/code/flow.h"
#include "query/tally.h"

#include <math.h>
#include <string.h>

// A function is placed at a directive if that construct's body has this much of its self.
static const double NEARLY_ALL = 0.9;
// Nobody needs the order of rows with less of the whole than this.
static const double HOT = 0.05;

// What the nodes of one row share; NO_ID or 0 for what they need not.
struct row_key {
    int32_t function, module, file, line;
};

struct totals_builder {
    struct code_totals *totals;
    const struct call_tree *tree;
    enum code_grouping grouping;
    struct flow flow;
    struct index keys;
    int32_t *row_of; // By node; NO_ID without weight.
};

static struct row_key key_of(const struct totals_builder *builder, const struct code_node *node)
{
    const struct code_function *function = &builder->tree->functions.items[node->function];
    struct row_key key = {NO_ID, NO_ID, NO_ID, 0};
    if (function->kind == CODE_LABEL || builder->grouping == CODE_BY_CONSTRUCT) {
        key.function = node->function;
    } else if (builder->grouping == CODE_BY_LINE && node->file != NO_ID && node->line > 0) {
        key.file = node->file;
        key.line = node->line;
    } else if (builder->grouping == CODE_BY_FUNCTION || builder->grouping == CODE_BY_LINE) {
        key.function = function->owner;
    } else {
        if (builder->grouping == CODE_BY_FILE)
            key.file = node->file != NO_ID ? node->file : function->file;
        if (key.file == NO_ID)
            key.module = function->module;
    }
    return key;
}

static struct code_total describe(const struct totals_builder *builder,
                                  const struct code_node *node, struct row_key key)
{
    const struct call_tree *tree = builder->tree;
    int32_t id = key.function != NO_ID ? key.function : tree->functions.items[node->function].owner;
    const struct code_function *function = &tree->functions.items[id];
    struct code_total row = {.name = function->name,
                             .module = call_tree_module_name(tree, function->module),
                             .file = call_tree_path(tree, key.file),
                             .line = key.line,
                             .directive = "",
                             .function = id,
                             .is_label = function->kind == CODE_LABEL,
                             .library_call = ""};
    if (builder->grouping == CODE_BY_FUNCTION || builder->grouping == CODE_BY_CONSTRUCT) {
        row.file = call_tree_path(tree, function->file);
        row.line = function->line;
        row.directive = function->directive;
    } else if (builder->grouping != CODE_BY_LINE && !row.is_label) {
        row.name = key.file != NO_ID ? row.file : row.module;
        row.function = NO_ID;
    }
    return row;
}

static void assign_rows(struct totals_builder *builder)
{
    const struct call_tree *tree = builder->tree;
    for (size_t id = 0; id < tree->nodes.count; id++) {
        builder->row_of[id] = NO_ID;
        if (!(builder->flow.nodes[id].total.value > 0))
            continue;
        struct row_key key = key_of(builder, &tree->nodes.items[id]);
        bool added;
        builder->row_of[id] = index_add(&builder->keys, &key, sizeof key, &added);
        if (added)
            VECTOR_PUSH(&builder->totals->rows, describe(builder, &tree->nodes.items[id], key));
        struct code_total *row = &builder->totals->rows.items[builder->row_of[id]];
        amount_add(&row->self, builder->flow.nodes[id].self);
        row->is_shared |= key.line > 0 && row->function != call_tree_function_at(tree, id)->owner;
    }
}

static void sum_totals(struct totals_builder *builder)
{
    struct code_totals *totals = builder->totals;
    SCOPED(free_pointer) struct amount *sums = memory_zeroed(totals->rows.count, sizeof *sums);
    flow_sum_once(&builder->flow, builder->row_of, totals->rows.count, sums);
    VECTOR_EACH (row, &totals->rows) {
        row->total = sums[row - totals->rows.items];
        row->self_margin = amount_margin(row->self, totals->whole);
        row->total_margin = amount_margin(row->total, totals->whole);
    }
}

static void find_directives(struct totals_builder *builder)
{
    const struct call_tree *tree = builder->tree;
    SCOPED(free_pointer) double *selves = memory_zeroed(tree->functions.count, sizeof *selves);
    for (size_t id = 0; id < tree->nodes.count; id++) {
        if (builder->row_of[id] == NO_ID || !code_is_body(call_tree_function_at(tree, id)))
            continue;
        struct code_total *row = &builder->totals->rows.items[builder->row_of[id]];
        double *self = &selves[tree->nodes.items[id].function];
        *self += builder->flow.nodes[id].self.value;
        if (*self > NEARLY_ALL * row->self.value)
            row->directive = call_tree_function_at(tree, id)->directive;
    }
}

// Finds what each row spent in the kernel and in its heaviest library call.
static void sum_folded(struct totals_builder *builder, const struct weights *weights)
{
    const struct call_tree *tree = builder->tree;
    SCOPED(tally_deinit) struct tally calls = {0};
    VECTOR_EACH (weight, &weights->rows) {
        int32_t node = weight->code_node;
        struct code_total *row = &builder->totals->rows.items[builder->row_of[node]];
        if (node != weight->node)
            row->kernel += weight->amount.value;
        if (weight->library_call == NO_ID)
            continue;
        int32_t key[] = {builder->row_of[node], weight->library_call};
        double value = tally_add(&calls, key, sizeof key, weight->amount.value);
        if (value > row->library_call_value) {
            row->library_call_value = value;
            row->library_call = tree->functions.items[weight->library_call].name;
        }
    }
}

int code_total_order(const void *left, const void *right)
{
    const struct code_total *a = left, *b = right;
    if (a->self.value != b->self.value)
        return ORDER(b->self.value, a->self.value);
    if (a->total.value != b->total.value)
        return ORDER(b->total.value, a->total.value);
    int order = strcmp(a->name, b->name);
    order = order ? order : strcmp(a->file, b->file);
    return order ? order : ORDER(a->line, b->line);
}

void code_totals_init(struct code_totals *totals, const struct weights *weights,
                      enum code_grouping grouping)
{
    *totals = (struct code_totals){.whole = weights->whole};
    SCOPED(free_pointer)
    int32_t *row_of = memory_zeroed(weights->tree->nodes.count, sizeof *row_of);
    struct totals_builder builder = {
        .totals = totals, .tree = weights->tree, .grouping = grouping, .row_of = row_of};
    flow_init(&builder.flow, weights);
    assign_rows(&builder);
    sum_totals(&builder);
    sum_folded(&builder, weights);
    if (grouping == CODE_BY_FUNCTION)
        find_directives(&builder);
    VECTOR_SORT(&totals->rows, code_total_order);
    flow_deinit(&builder.flow);
    index_deinit(&builder.keys);
}

void code_totals_deinit(struct code_totals *totals)
{
    vector_deinit(&totals->rows);
}

static double margin_of_lead(const struct code_total *first, const struct code_total *other)
{
    return MARGIN_SIGMAS * sqrt(first->self.variance + other->self.variance);
}

struct code_tie code_totals_find_tie(const struct code_totals *totals)
{
    struct code_tie tie = {0};
    VECTOR_EACH (row, &totals->rows) {
        if (row->is_label)
            continue;
        if (row->self.value < HOT * totals->whole.value ||
            (tie.first && tie.first->self.value - row->self.value > margin_of_lead(tie.first, row)))
            break;
        if (tie.rows++ == 0)
            tie.first = row;
        else if (!tie.second)
            tie.second = row;
    }
    if (!tie.second)
        return (struct code_tie){0};
    // A margin shrinks with the root of the samples. Twice the bare need leaves room for chance.
    struct amount a = tie.first->self, b = tie.second->self;
    double excess = margin_of_lead(tie.first, tie.second) / (a.value - b.value);
    tie.settling_rate_hz = 2 * excess * excess * (a.samples + b.samples) / (a.value + b.value);
    return tie;
}
