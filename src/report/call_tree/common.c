#include "report/call_tree/common.h"

#include "base/text.h"
#include "protocol/session.h"

#include <math.h>

// Rounds up to 1, 2 or 5 times a power of ten.
static double round_up(double value)
{
    double power = pow(10, floor(log10(value))), digit = value / power;
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

void note_tie(struct table *table, const struct code_totals *totals, const char *rows)
{
    struct code_tie tie = code_totals_find_tie(totals);
    if (tie.rows == 0)
        return;
    const char *remedy = "no --rate would tell the first two apart in a run of this length";
    if (tie.settling_rate_hz <= SESSION_MOST_RATE_HZ)
        remedy = pool_format(table->pool, "`record --rate %.0f` should settle the first two",
                             round_up(tie.settling_rate_hz));
    table_note(table, "The order of the %d hottest %s is within the margins; %s.", tie.rows, rows,
               remedy);
}

enum unit measure_unit(struct measure measure)
{
    return measure.kind == MEASURE_EVENT ? UNIT_COUNT : UNIT_SECONDS;
}

static const char *explanation_of(struct measure measure)
{
    switch (measure.kind) {
    case MEASURE_TIME:
        return " (on a CPU, preempted or blocked)";
    case MEASURE_IDLE_BLAME:
        return " (time that other threads were idle or at a barrier while this code ran)";
    case MEASURE_LOCK_BLAME:
        return " (time that other threads waited for a lock while this code held it)";
    default:
        return "";
    }
}

void code_headline(struct document *document, const struct weights *weights,
                   const struct filter *filter)
{
    enum unit unit = measure_unit(weights->measure);
    const char *title = measure_title(filter->profile, weights->measure);
    if (!weights->measured) {
        document_headline(document, "This profile does not say where its %s was: %s.", title,
                          measure_is_blame(weights->measure)
                              ? "it has no exact ledger of OpenMP waits"
                              : "it has no stacks of blocked threads; see `ompscope audit`");
        return;
    }
    double samples = round(weights->whole.samples);
    document_headline(document, "%s %s %s%s, from %s sample%s",
                      figure_of(unit, weights->whole.value).text,
                      unit == UNIT_SECONDS ? "of" : "times", title,
                      explanation_of(weights->measure), COUNT_TEXT(samples), PLURAL(samples));
    if (weights->hidden_threads)
        document_headline(document, "Without %d sleeping thread%s of libraries; --thread shows any",
                          weights->hidden_threads, PLURAL(weights->hidden_threads));
    if (filter->parts && weights->unfiltered > 0)
        document_headline(document, "%s filtered away %s of %s", filter->description,
                          SHARE_TEXT(weights_filtered_away(weights)),
                          figure_of(unit, weights->unfiltered).text);
}

const char *amount_key(struct table *table, struct measure measure, const char *name)
{
    return pool_format(table->pool, "%s_%s", name, measure.kind == MEASURE_EVENT ? "events" : "s");
}

void amount_add_columns(struct table *table, struct measure measure, const char *name,
                        const char *description)
{
    enum unit unit = measure_unit(measure);
    const struct column columns[AMOUNT_CELLS] = {
        {.key = amount_key(table, measure, name),
         .title = name,
         .unit = unit,
         .description = description},
        {.key = pool_format(table->pool, "%s_share", name),
         .title = "%",
         .unit = UNIT_SHARE,
         .description = "its share of everything that passed the filters"},
        {.key = pool_format(table->pool, "%s_margin", name),
         .title = "",
         .unit = UNIT_SHARE_MARGIN,
         .description = "the 95% margin of that share, from the number of samples",
         .expendable = 1},
    };
    table_add_columns(table, columns, AMOUNT_CELLS);
}

void amount_put(struct table *table, struct amount amount, struct amount whole)
{
    table_put_number(table, amount.value);
    table_put_number(table, amount_share(amount.value, whole));
    struct table_cell *margin = table_put_number(table, amount_share_margin(amount, whole));
    if (amount.samples == 0)
        margin->text = "";
}

void table_skip(struct table *table, int cells)
{
    while (cells-- > 0)
        table_put_number(table, NAN)->text = "";
}

void location_add_columns(struct table *table, const char *title, const char *description)
{
    const struct column columns[] = {
        {.key = "where",
         .title = title,
         .description = description,
         .traits = COLUMN_TEXT_ONLY | COLUMN_SHRINKS | COLUMN_IF_ANY},
        {.key = "file", .description = description, .traits = COLUMN_DATA_ONLY},
        {.key = "line", .unit = UNIT_ID, .description = description, .traits = COLUMN_DATA_ONLY},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
}

const char *location_text(struct pool *pool, const char *file, int32_t line, const char *module)
{
    if (!*file)
        return module;
    return line > 0 ? pool_format(pool, "%s:%d", path_file_name(file), line) : path_file_name(file);
}

void location_put(struct table *table, const char *text, const char *file, int32_t line)
{
    table_put_text(table, text);
    table_put_text(table, *file ? file : NULL);
    table_put_count(table, line > 0 ? line : -1);
}
