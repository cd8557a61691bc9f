// Samples as one long table, for a spreadsheet's pivots or a data frame.
#include "analysis/code/contexts.h"
#include "report/call_tree/common.h"
#include "report/export/stack_formats.h"

static const struct column columns[] = {
    {.key = "rank", .unit = UNIT_ID},
    {.key = "pid", .unit = UNIT_ID},
    {.key = "thread", .unit = UNIT_ID},
    {.key = "tid", .unit = UNIT_ID},
    {.key = "region"},
    {.key = "state"},
    {.key = "function"},
    {.key = "module"},
    {.key = "file"},
    {.key = "line", .unit = UNIT_ID},
    {.key = "under"},
    {.key = "samples", .unit = UNIT_COUNT},
};

// A label such as "[kernel]" says little without the code above it.
static int32_t code_above(const struct call_tree *tree, int32_t node)
{
    while (node != NO_ID && call_tree_function_at(tree, node)->kind == CODE_LABEL)
        node = tree->nodes.items[node].caller;
    return node;
}

static void number_places(const struct call_tree *tree, enum code_grouping grouping,
                          int32_t *place_of)
{
    SCOPED(index_deinit) struct index places = {0};
    for (int32_t id = 0; (size_t)id < tree->nodes.count; id++) {
        int32_t code = code_above(tree, id);
        int32_t key[] = {code_grouped_function(tree, id, grouping), tree->nodes.items[id].file,
                         tree->nodes.items[id].line,
                         code == NO_ID ? NO_ID : code_grouped_function(tree, code, grouping)};
        place_of[id] = index_add(&places, key, sizeof key, NULL);
    }
}

static void put_thread(struct table *table, const struct filter *filter, row_id id)
{
    const struct profile *profile = filter->profile;
    const struct thread_row *thread = &profile->threads.items[id];
    const struct process_row *process = &profile->processes.items[thread->process];
    table_put_count(table, profile->runs.items[process->run].rank);
    table_put_count(table, process->pid);
    table_put_count(table, filter->thread_numbers[id]);
    table_put_count(table, thread->tid);
}

static void put_code(struct table *table, const struct call_tree *tree, int32_t id,
                     enum code_grouping grouping)
{
    const struct code_node *node = &tree->nodes.items[id];
    const struct code_function *functions = tree->functions.items;
    const struct code_function *function = &functions[code_grouped_function(tree, id, grouping)];
    int32_t code = code_above(tree, id);
    table_put_text(table, function->name);
    table_put_text(table, call_tree_module_name(tree, function->module));
    table_put_text(table, call_tree_path(tree, node->file));
    table_put_count(table, node->line > 0 ? node->line : -1);
    table_put_text(table, code == id || code == NO_ID
                              ? ""
                              : functions[code_grouped_function(tree, code, grouping)].name);
}

void export_csv(FILE *file, const struct weights *weights, const struct filter *filter,
                enum code_grouping grouping)
{
    const struct call_tree *tree = weights->tree;
    SCOPED(free_pointer) int32_t *place_of = memory_zeroed(tree->nodes.count, sizeof *place_of);
    number_places(tree, grouping, place_of);
    SCOPED(contexts_deinit) struct contexts contexts;
    contexts_init(&contexts, weights, place_of);

    SCOPED(document_deinit) struct document document = {0};
    struct table *table = document_add_table(&document, "samples", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    table_add_column(table, (struct column){.key = amount_key(table, weights->measure, "self"),
                                            .unit = measure_unit(weights->measure)});
    VECTOR_EACH (context, &contexts.rows) {
        table_add_row(table);
        put_thread(table, filter, context->thread);
        table_put_text(table, context->region);
        table_put_text(table, context->state);
        put_code(table, tree, context->node, grouping);
        table_put_number(table, context->amount.samples);
        table_put_number(table, context->amount.value);
    }
    document_write(&document,
                   &(struct output){.file = file, .format = FORMAT_CSV, .unicode = true});
}
