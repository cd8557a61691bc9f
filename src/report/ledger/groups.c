// The table of thread time in groups.
#include "report/ledger/columns.h"
#include "report/ledger/tables.h"

#include <ctype.h>

static void add_columns(struct table *table, struct group_order order)
{
    char *title = pool_string(table->pool, group_by_names[order.levels[0]]);
    *title = (char)toupper(*title);
    for (int level = 1; level < order.count; level++)
        title = pool_format(table->pool, "%s / %s", title, group_by_names[order.levels[level]]);
    table_add_column(
        table, (struct column){"shown", title,
                               .traits = COLUMN_TEXT_ONLY | COLUMN_SHRINKS | COLUMN_INDENTED});
    table_add_column(table, (struct column){"depth", NULL, UNIT_ID,
                                            "0 for the first grouping; each depth has all the time",
                                            .traits = COLUMN_DATA_ONLY});
    for (int level = 0; level < order.count; level++)
        table_add_column(table, (struct column){group_by_names[order.levels[level]],
                                                .description = "null in the rows that sum over it",
                                                .traits = COLUMN_DATA_ONLY});
    table_add_column(
        table, (struct column){"time_s", "thread time", UNIT_SECONDS,
                               .description = "on a CPU or not; a nested region's is its own"});
    table_add_column(
        table, (struct column){"share", "%", UNIT_SHARE, .description = "of all thread time"});
    states_add_columns(table, 1);
    off_cpu_add_columns(table, COLUMN_IF_ANY, 7);
}

struct table *report_groups(struct document *document, const struct time_groups *groups)
{
    struct table *table = document_add_table(document, "groups", NULL);
    add_columns(table, groups->order);
    VECTOR_EACH (group, &groups->rows) {
        table_add_row(table)->depth = group->depth;
        table_put_text(table, group->labels[group->depth]);
        table_put_count(table, group->depth);
        for (int level = 0; level < groups->order.count; level++)
            table_put_text(table, group->labels[level]);
        table_put_estimate(table, group->time_s, groups->estimated);
        table_put_number(table, group->share);
        states_put(table, &group->account);
        struct account_totals totals = account_totals_of(&group->account);
        if (groups->sampled)
            totals = (struct account_totals){.on_cpu_s = NAN,
                                             .preempted_s = NAN,
                                             .blocked_s = NAN,
                                             .spin_s = NAN,
                                             .sleep_s = NAN,
                                             .machine_wait_s = NAN};
        off_cpu_put(table, &totals);
    }
    table_note_left_out(table, groups->left_out);
    if (!groups->rows.count)
        table_note(table, "There is no thread time to group.");
    return table;
}
