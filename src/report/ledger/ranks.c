// The tables that compare ranks.
#include "analysis/ledger/pop.h"
#include "report/ledger/columns.h"
#include "report/ledger/tables.h"

#include <math.h>
#include <string.h>

static void add_figure_columns(struct table *table)
{
#define AS_COLUMN(name, metric, title, unit, description, formula) \
    {#name, title, UNIT_##unit, description, formula, 0, 0, metric},
    struct column columns[] = {TIMING_FIGURES(AS_COLUMN)};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        bool is_loss = strstr(columns[i].key, "_loss");
        bool is_key = !strcmp(columns[i].key, "outside_mpi_s") ||
                      !strcmp(columns[i].key, "mpi_s") || !strcmp(columns[i].key, "efficiency");
        columns[i].traits = is_loss                               ? COLUMN_DATA_ONLY
                            : !strcmp(columns[i].key, "device_s") ? COLUMN_IF_ANY
                                                                  : 0;
        columns[i].expendable = is_key ? 0 : (int)i;
    }
    table_add_columns(table, columns, COUNT_OF(columns));
}

static void put_figures(struct table *table, const struct timing_figures *figures)
{
#define AS_CELL(name, ...) table_put_number(table, figures->name);
    TIMING_FIGURES(AS_CELL)
}

struct table *report_timing(struct document *document, const struct timing *timing)
{
    struct table *table = document_add_table(document, "run", NULL);
    add_figure_columns(table);
    table_add_column(table,
                     (struct column){"time.work", "work", UNIT_SECONDS,
                                     "the thread time that counts towards efficiency",
                                     .traits = COLUMN_DATA_ONLY, .metric = &metric_useful_work});
    for (enum work_part part = 0; part < WORK_PART_COUNT; part++)
        table_add_column(table, work_part_column(table, part, metric_of_useful_part(part)));

    table_add_row(table);
    put_figures(table, &timing->mean);
    struct account mean = {0};
    account_add(&mean, &timing->account,
                isnan(timing->mean.serial_s) ? NAN : 1 / (double)timing->ranks.count);
    while (table->rows.items->filled < table->columns.count)
        table_put_metric(table, &mean, false);
    return table;
}

struct table *report_ranks(struct document *document, const struct query *query,
                           const struct timing *timing)
{
    static const struct column columns[] = {
        {"rank", "Rank", UNIT_ID, .description = "null without a launcher"},
        {"host", "host", UNIT_TEXT, "where it ran", .traits = COLUMN_SHRINKS, .expendable = 2},
        {"complete", NULL, UNIT_BOOLEAN, "false if it was cut short", .traits = COLUMN_DATA_ONLY},
    };
    struct table *table = document_add_table(document, "ranks", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    add_figure_columns(table);
    VECTOR_EACH (rank, &timing->ranks) {
        const struct run_row *run = &query->profile->runs.items[rank->run];
        table_add_row(table);
        table_put_count(table, rank->rank);
        if (!run->complete)
            table_flag(table, "This rank was cut short.");
        table_put_text(table, run->host);
        table_put_number(table, run->complete);
        put_figures(table, &rank->figures);
    }
    return table;
}

struct table *report_rank_spread(struct document *document, const struct timing *timing)
{
    struct table *table = document_add_table(document, "spread", NULL);
    table_add_column(
        table, (struct column){"over_ranks", "Over ranks", .description = "least, mean or most"});
    add_figure_columns(table);
    const struct timing_figures *rows[] = {&timing->least, &timing->mean, &timing->most};
    static const char *const names[] = {"least", "mean", "most"};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        table_add_row(table)->minor = timing->ranks.count < 2;
        table_put_text(table, names[i]);
        put_figures(table, rows[i]);
    }
    const struct timing_figures *mean = &timing->mean;
    if (!isnan(mean->efficiency))
        table_note(table,
                   "Of all thread time, %s was work; serial code lost %s, regions %s, MPI %s.",
                   SHARE_TEXT(mean->efficiency), SHARE_TEXT(mean->serial_loss),
                   SHARE_TEXT(mean->region_loss), SHARE_TEXT(mean->mpi_loss));
    if (timing->slowest && timing->ranks.count > 1)
        table_note(table, "The slowest is rank %d, with %s outside MPI; the mean is %s of that.",
                   timing->slowest->rank, SECONDS_TEXT(timing->most.outside_mpi_s),
                   SHARE_TEXT(timing->rank_balance));
    return table;
}

static void add_efficiency(struct table *table, const char *key, int depth, const char *title,
                           double value)
{
    struct table_row *row = table_add_row(table);
    row->depth = depth;
    row->minor = isnan(value);
    table_put_text(table, title);
    table_put_text(table, key);
    table_put_number(table, value);
}

struct table *report_pop(struct document *document, const struct profile *profile,
                         const struct timing *timing)
{
    static const struct column columns[] = {
        {"name", "POP metric", UNIT_TEXT, "the product of the efficiencies one level below it",
         .traits = COLUMN_INDENTED},
        {"key", NULL, UNIT_TEXT, "its key in `pop` of `export json`", .traits = COLUMN_DATA_ONLY},
        {"value", "value", UNIT_SHARE, .description = "1 if nothing is lost in this way"},
    };
    struct table *table = document_add_table(document, "pop", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    struct pop_efficiencies pop = pop_efficiencies_of(profile, timing);
#define AS_ROW(name, depth, title) add_efficiency(table, #name, depth, title, pop.name);
    POP_EFFICIENCIES(AS_ROW)
    return table;
}
