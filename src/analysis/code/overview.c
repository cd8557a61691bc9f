#include "analysis/code/overview.h"

#include <stddef.h>

static const struct {
    enum measure_kind kind;
    size_t offset;
} side_measures[] = {
    {MEASURE_BLOCKED, offsetof(struct function_overview, blocked_s)},
    {MEASURE_IDLE_BLAME, offsetof(struct function_overview, idle_blame_s)},
    {MEASURE_LOCK_BLAME, offsetof(struct function_overview, lock_blame_s)},
};

static double *side_figure(struct function_overview *function, size_t side)
{
    return (double *)((char *)function + side_measures[side].offset);
}

static struct function_overview *function_for(struct code_overview *overview, struct index *seen,
                                              const struct code_total *row)
{
    bool added;
    int32_t at = index_add(seen, &row->function, sizeof row->function, &added);
    if (added)
        VECTOR_ADD(&overview->functions)->cpu = (struct code_total){.name = row->name,
                                                                    .module = row->module,
                                                                    .file = row->file,
                                                                    .line = row->line,
                                                                    .directive = "",
                                                                    .function = row->function,
                                                                    .is_label = row->is_label,
                                                                    .library_call = ""};
    return &overview->functions.items[at];
}

static void add_cpu_time(struct code_overview *overview, struct index *seen, struct query *query)
{
    const struct weights *weights = query_weights_by(query, MEASURE_CPU);
    SCOPED(code_totals_deinit) struct code_totals functions, constructs, lines;
    code_totals_init(&functions, weights, CODE_BY_FUNCTION);
    code_totals_init(&constructs, weights, CODE_BY_CONSTRUCT);
    code_totals_init(&lines, weights, CODE_BY_LINE);
    overview->constructs.whole = overview->lines.whole = weights->whole;
    VECTOR_EACH (row, &functions.rows)
        function_for(overview, seen, row)->cpu = *row;
    VECTOR_EACH (row, &constructs.rows)
        if (*row->directive)
            VECTOR_PUSH(&overview->constructs.rows, *row);
    VECTOR_EACH (row, &lines.rows)
        if (row->line > 0)
            VECTOR_PUSH(&overview->lines.rows, *row);
}

// Tells whether the profile measured it.
static bool add_side_measure(struct code_overview *overview, struct index *seen,
                             struct query *query, size_t side)
{
    const struct weights *weights = query_weights_by(query, side_measures[side].kind);
    if (!weights->measured)
        return false;
    SCOPED(code_totals_deinit) struct code_totals totals;
    code_totals_init(&totals, weights, CODE_BY_FUNCTION);
    VECTOR_EACH (row, &totals.rows)
        *side_figure(function_for(overview, seen, row), side) = row->total.value;
    return true;
}

void code_overview_init(struct code_overview *overview, struct query *query)
{
    *overview = (struct code_overview){0};
    SCOPED(index_deinit) struct index seen = {0};
    add_cpu_time(overview, &seen, query);
    bool measured[COUNT_OF(side_measures)];
    for (size_t side = 0; side < COUNT_OF(side_measures); side++)
        measured[side] = add_side_measure(overview, &seen, query, side);
    VECTOR_EACH (function, &overview->functions)
        for (size_t side = 0; side < COUNT_OF(side_measures); side++)
            if (!measured[side])
                *side_figure(function, side) = NAN;
}

void code_overview_deinit(struct code_overview *overview)
{
    vector_deinit(&overview->functions);
    code_totals_deinit(&overview->constructs);
    code_totals_deinit(&overview->lines);
}
