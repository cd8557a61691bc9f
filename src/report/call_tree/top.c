#include "report/call_tree/top.h"

#include "query/origin.h"
#include "report/call_tree/common.h"

#include <string.h>

enum { MOST_PARTS = 5 };

// A part, or a library call, is worth naming from this share of its row.
static const double NOTABLE = 0.05;

static const struct {
    const char *key, *title;
} groupings[CODE_GROUPING_COUNT] = {
    [CODE_BY_FUNCTION] = {"functions", "Function"},
    [CODE_BY_CONSTRUCT] = {"constructs", "Function"},
    [CODE_BY_LINE] = {"lines", "Function"},
    [CODE_BY_FILE] = {"files", "File"},
    [CODE_BY_MODULE] = {"modules", "Module"},
};

struct top {
    struct table *table;
    const struct weights *weights;
    const struct top_options *options;
    struct code_totals totals, constructs;
};

static bool lists_code(const struct top *top)
{
    return top->options->grouping <= CODE_BY_LINE;
}

static void add_columns(struct top *top)
{
    struct table *table = top->table;
    struct measure measure = top->weights->measure;
    table_add_column(table, (struct column){.key = "name",
                                            .title = groupings[top->options->grouping].title,
                                            .traits = COLUMN_SHRINKS | COLUMN_INDENTED});
    location_add_columns(table, "where", "the line, declaration or directive");
    amount_add_columns(table, measure, "self",
                       "in this code itself, its parallel and task bodies and what was folded in");
    table->columns.items[table->columns.count - 1].expendable = 0;
    table_add_column(table, (struct column){.key = "running_share",
                                            .title = "sum",
                                            .unit = UNIT_SHARE,
                                            .description = "self of this row and those above it",
                                            .expendable = 2});
    amount_add_columns(table, measure, "total", "with what it calls; recursion counts once");
    const struct column rest[] = {
        {.key = "mostly",
         .title = "of which",
         .description = "the library call that takes most of its self and kernel time",
         .traits = COLUMN_TEXT_ONLY | COLUMN_IF_ANY | COLUMN_SHRINKS,
         .expendable = 3},
        {.key = "module", .traits = COLUMN_DATA_ONLY},
        {.key = "samples",
         .unit = UNIT_COUNT,
         .description = "behind its self",
         .traits = COLUMN_DATA_ONLY},
        {.key = "library_call",
         .description = "the heaviest library call that was folded into it",
         .traits = COLUMN_DATA_ONLY},
    };
    table_add_columns(table, rest, COUNT_OF(rest));
}

static void add_row(struct top *top, const struct code_total *row, double running)
{
    struct table *table = top->table;
    const char *where = location_text(table->pool, row->file, row->line, row->module);
    if (top->options->grouping == CODE_BY_FUNCTION && *row->directive && *row->file)
        where = row->directive;
    table_add_row(table);
    table_put_format(table, "%s%s", row->name, row->is_shared ? " and others" : "");
    location_put(table, lists_code(top) ? where : "", row->file, row->line);
    amount_put(table, row->self, top->totals.whole);
    table_put_number(table, amount_share(running, top->totals.whole));
    amount_put(table, row->total, top->totals.whole);
    if (row->library_call_value > NOTABLE * (row->self.value + row->kernel))
        table_put_format(
            table, "%s in %s",
            figure_of(measure_unit(top->weights->measure), row->library_call_value).text,
            row->library_call);
    else
        table_put_text(table, NULL);
    table_put_text(table, *row->module ? row->module : NULL);
    table_put_number(table, row->self.samples);
    table_put_text(table, *row->library_call ? row->library_call : NULL);
}

static void add_constructs(struct top *top, const struct code_total *whole)
{
    const struct call_tree *tree = top->weights->tree;
    int parts = 0;
    VECTOR_EACH (row, &top->constructs.rows) {
        if (!*row->directive || tree->functions.items[row->function].owner != whole->function ||
            row->self.value <= NOTABLE * whole->self.value || parts++ >= MOST_PARTS)
            continue;
        table_add_row(top->table)->depth = 1;
        table_put_text(top->table, row->directive);
        location_put(top->table, "", row->file, row->line);
        amount_put(top->table, row->self, top->totals.whole);
        table_skip(top->table, 1);
        amount_put(top->table, row->total, top->totals.whole);
    }
}

static int by_kernel(const void *left, const void *right)
{
    const struct code_total *a = left, *b = right;
    return a->kernel != b->kernel ? ORDER(b->kernel, a->kernel) : code_total_order(a, b);
}

static void add_kernel_callers(struct top *top, const struct code_total *kernel)
{
    SCOPED(code_totals_deinit) struct code_totals callers = {0};
    VECTOR_EACH (row, &top->totals.rows)
        if (row->kernel > NOTABLE * kernel->self.value)
            VECTOR_PUSH(&callers.rows, *row);
    VECTOR_SORT(&callers.rows, by_kernel);
    callers.rows.count = LESSER(callers.rows.count, MOST_PARTS);
    VECTOR_EACH (row, &callers.rows) {
        table_add_row(top->table)->depth = 1;
        table_put_format(top->table, "under %s", row->name);
        location_put(top->table, location_text(top->table->pool, row->file, row->line, ""), "", 0);
        amount_put(top->table, (struct amount){.value = row->kernel}, top->totals.whole);
    }
}

static void add_parts(struct top *top, const struct code_total *row)
{
    if (row->self.value < top->options->threshold * top->totals.whole.value)
        return;
    if (row->is_label && lists_code(top) && strcmp(row->name, LABEL_KERNEL) == 0)
        add_kernel_callers(top, row);
    else if (!*row->directive)
        add_constructs(top, row);
}

static void add_rows(struct top *top)
{
    const struct top_options *options = top->options;
    double running = 0, hidden_self = 0;
    size_t shown = 0;
    VECTOR_EACH (row, &top->totals.rows) {
        if ((options->limit && shown >= (size_t)options->limit) ||
            row->total.value < options->threshold * top->totals.whole.value) {
            hidden_self += row->self.value;
            continue;
        }
        shown++;
        running += row->self.value;
        add_row(top, row, running);
        if (options->breakdown)
            add_parts(top, row);
    }
    size_t hidden = top->totals.rows.count - shown;
    if (hidden)
        table_note(top->table, "%s more row%s, with %s of self; --all shows everything.",
                   COUNT_TEXT(hidden), PLURAL(hidden),
                   SHARE_TEXT(amount_share(hidden_self, top->totals.whole)));
}

static void note_missing_lines(struct top *top)
{
    const struct call_tree *tree = top->weights->tree;
    VECTOR_EACH (row, &top->totals.rows) {
        if (row->function == NO_ID || row->is_label ||
            row->self.value < NOTABLE * top->totals.whole.value)
            continue;
        row_id id = tree->functions.items[row->function].module;
        const struct module_row *module = id == NO_ID ? NULL : &tree->profile->modules.items[id];
        if (module && module_could_have_lines(module)) {
            table_note(top->table,
                       "%s has no debug information. Building it with -g would add %ssource lines "
                       "and inlined functions, and not slow it down.",
                       module->name, module->has_symbols ? "" : "names, ");
            return;
        }
    }
}

static int by_total(const void *left, const void *right)
{
    const struct code_total *a = left, *b = right;
    return a->total.value != b->total.value ? ORDER(b->total.value, a->total.value)
                                            : code_total_order(a, b);
}

void report_top(struct document *document, const struct weights *weights,
                const struct top_options *options)
{
    struct top top = {.table = document_add_table(document, groupings[options->grouping].key, NULL),
                      .weights = weights,
                      .options = options};
    code_totals_init(&top.totals, weights, options->grouping);
    if (options->breakdown && options->grouping == CODE_BY_FUNCTION)
        code_totals_init(&top.constructs, weights, CODE_BY_CONSTRUCT);
    if (options->by_total)
        VECTOR_SORT(&top.totals.rows, by_total);
    add_columns(&top);
    add_rows(&top);
    if (weights->measure.kind == MEASURE_CPU && !options->by_total)
        note_tie(top.table, &top.totals, groupings[options->grouping].key);
    note_missing_lines(&top);
    code_totals_deinit(&top.totals);
    code_totals_deinit(&top.constructs);
}
