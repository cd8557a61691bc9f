#include "report/call_tree/callers.h"

#include "report/call_tree/common.h"

static void add_columns(struct table *table, struct measure measure, bool callees)
{
    amount_add_columns(table, measure, "total",
                       callees ? "in this callee and below, when it is reached this way"
                               : "the part of the first function's total that came this way");
    table_add_column(table,
                     (struct column){.key = amount_key(table, measure, "self"),
                                     .title = "self",
                                     .unit = measure_unit(measure),
                                     .description = callees ? "in this callee's own code"
                                                            : "the part of its self that did",
                                     .expendable = 2});
    table_add_column(table, (struct column){.key = "name",
                                            .title = "Function",
                                            .traits = COLUMN_INDENTED | COLUMN_VERBATIM});
    location_add_columns(table, callees ? "called at" : "calls at",
                         "the line of the call; in the first row, the declaration");
    table_add_column(table,
                     (struct column){.key = "depth", .unit = UNIT_ID, .traits = COLUMN_DATA_ONLY});
    table_add_column(table, (struct column){.key = "inlined",
                                            .unit = UNIT_BOOLEAN,
                                            .description = "the compiler inlined that call",
                                            .traits = COLUMN_DATA_ONLY});
}

static void add_row(struct table *table, const struct weights *weights, const struct relative *row)
{
    const struct call_tree *tree = weights->tree;
    const struct code_function *function = &tree->functions.items[row->function];
    const char *file = call_tree_path(tree, row->file);
    const char *where =
        location_text(table->pool, file, row->line, call_tree_module_name(tree, function->module));
    struct table_row *added = table_add_row(table);
    added->depth = row->depth;
    added->strong = row->depth == 0;
    amount_put(table, row->total, weights->whole);
    table_put_number(table, row->self.value);
    table_put_text(table, function->name);
    location_put(table, pool_format(table->pool, "%s%s", where, row->inlined ? " (inlined)" : ""),
                 file, row->line);
    table_put_count(table, row->depth);
    table_put_number(table, row->inlined);
}

void report_callers(struct document *document, const struct weights *weights,
                    const struct function_choice *choice, const struct relatives_options *options)
{
    SCOPED(relatives_deinit) struct relatives relatives;
    relatives_init(&relatives, weights, choice, options);
    const char *name = weights->tree->functions.items[choice->functions.items[0]].name;
    struct table *table = document_add_table(
        document, options->callees ? "callees" : "callers",
        pool_format(&document->pool, options->callees ? "What %s calls" : "Who calls %s", name));
    add_columns(table, weights->measure, options->callees);
    VECTOR_EACH (row, &relatives.rows)
        add_row(table, weights, row);
    if (relatives.rows.count == 0)
        table_note(table, "None of these samples has %s in its stack.", name);
    if (relatives.branches_cut)
        table_note(table, "%s light or deep branch%s left out; --all shows everything.",
                   COUNT_TEXT(relatives.branches_cut),
                   relatives.branches_cut == 1 ? " is" : "es are");
    if (relatives.recursive && !options->fold_recursion)
        table_note(table, "%s is recursive; --fold-recursion merges its levels.", name);
}
