// `ompscope query`
#include "cli/view.h"
#include "profile/sql/sql.h"

#include <math.h>
#include <string.h>

// SQL gives each value a type of its own; a column takes the widest.
static enum unit unit_of(const struct sql_result *result, size_t column)
{
    enum sql_type widest = SQL_NULL;
    for (size_t at = column; at < result->values.count; at += result->columns.count) {
        const struct sql_value *value = &result->values.items[at];
        bool too_long = value->type == SQL_INTEGER && fabs(value->number) >= 0x1p53;
        widest = GREATER(widest, too_long ? SQL_TEXT : value->type);
    }
    if (widest == SQL_REAL)
        return UNIT_NUMBER;
    return widest == SQL_INTEGER ? UNIT_ID : UNIT_TEXT;
}

// JSON would keep only one of two columns with the same name.
static const char *unused_key(struct table *table, const char *name)
{
    const char *key = name;
    for (size_t at = 0, copies = 1; at < table->columns.count; at++)
        if (strcmp(table->columns.items[at].key, key) == 0)
            key = pool_format(table->pool, "%s:%zu", name, ++copies);
    return key;
}

static void put_value(struct table *table, enum unit unit, const struct sql_value *value)
{
    struct table_cell *cell = unit == UNIT_TEXT ? table_put_text(table, value->text)
                                                : table_put_number(table, value->number);
    if (unit == UNIT_NUMBER && value->type != SQL_NULL)
        cell->text = pool_format(table->pool, "%.6g", value->number);
}

static void fill_table(struct table *table, const struct sql_result *result)
{
    for (size_t at = 0; at < result->columns.count; at++) {
        const char *key = unused_key(table, result->columns.items[at]);
        table_add_column(table, (struct column){.key = key,
                                                .title = key,
                                                .unit = unit_of(result, at),
                                                .description = "a column of the query"});
    }
    for (size_t first = 0; first < result->values.count; first += result->columns.count) {
        table_add_row(table);
        for (size_t at = 0; at < result->columns.count; at++)
            put_value(table, table->columns.items[at].unit, &result->values.items[first + at]);
    }
}

static struct error *run(struct invocation *call)
{
    SCOPED(view_deinit) struct view view = {0};
    TRY(view_open(&view, call, 1, PROFILE_ALL, FRAMES_ALL));
    SCOPED(sql_result_deinit) struct sql_result result = {0};
    TRY(as_usage_error(call, sql_run(view.profile, call->operands[0], &result)));
    fill_table(document_add_table(&view.document, "query", NULL), &result);
    return view_print(call, &view.document);
}

const struct command query_command = {
    .name = "query",
    .topic = TOPIC_DATA,
    .purpose = "run read-only SQL over a profile",
    .operands = "SQL [PROFILE]",
    .description =
        "SQL is one SELECT in SQLite's dialect. These views keep their names and columns in every "
        "later release: runs, facts, warnings, processes, modules, tracks, threads, sites, "
        "regions, "
        "region_callers, ledger, off_cpu, locks, tasks, activity, durations, phases, event_counts, "
        "samples, labels, work_parts, loops, loop_accesses, roofs, sharing, sharing_accesses, "
        "offload, device_operations, device_timeline, "
        "stacks, frames and timeline. "
        "'PRAGMA table_info(VIEW)' lists a view's columns, and docs/format.md explains them. Times "
        "are in seconds.\n\n" PROFILE_HELP,
    .examples = "ompscope query 'SELECT function, line, elapsed_s FROM regions ORDER BY 3 DESC'\n"
                "ompscope query 'SELECT tid, work_s / lifetime_s FROM threads' --format csv\n"
                "ompscope query 'PRAGMA table_info(samples)'",
    .operands_least = 1,
    .operands_most = 2,
    .groups = {&format_group},
    .run = run,
};
