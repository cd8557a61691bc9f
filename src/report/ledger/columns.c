#include "report/ledger/columns.h"

#include <math.h>

enum { READABLE_BUCKETS = 8, SLIGHT_EXPENDABLE = 6 };

void ledger_headline(struct document *document, struct query *query)
{
    const struct filter *filter = query->filter;
    if (!filter->parts)
        return;
    document_headline(document, "%s filtered away %s of thread time%s", filter->description,
                      SHARE_TEXT(query_filtered_share(query)),
                      query->estimated ? "; all figures are estimates" : "");
}

struct table_cell *table_put_estimate(struct table *table, double number, bool estimate)
{
    struct table_cell *cell = table_put_number(table, number);
    cell->estimate = estimate;
    return cell;
}

struct table_cell *table_put_metric(struct table *table, const struct account *account,
                                    bool estimate)
{
    size_t next = table->rows.items[table->rows.count - 1].filled;
    return table_put_estimate(table, metric_value(table->columns.items[next].metric, account),
                              estimate);
}

const struct metric *table_keep_metric(struct table *table, struct metric metric)
{
    return pool_copy(table->pool, &metric, sizeof metric);
}

// A state's thread time, or its share of all thread time.
static const struct metric *state_metric(struct table *table, enum thread_state state,
                                         bool as_share)
{
    return table_keep_metric(table,
                             (struct metric){.plus = {MEASURE_BIT(TIME), 1U << state},
                                             .per.measures = as_share ? MEASURE_BIT(TIME) : 0});
}

void state_add_seconds_column(struct table *table, enum thread_state state)
{
    const struct state_info *info = &thread_states[state];
    table_add_column(table,
                     (struct column){pool_format(table->pool, "time.%s", info->name), info->name,
                                     UNIT_SECONDS, info->meaning, .traits = COLUMN_DATA_ONLY,
                                     .metric = state_metric(table, state, false)});
}

void states_add_columns(struct table *table, int work_expendable)
{
    for (int state = 0; state < STATE_COUNT; state++) {
        const struct state_info *info = &thread_states[state];
        state_add_seconds_column(table, state);
        if (info->group != GROUP_OVERHEAD)
            table_add_column(table,
                             (struct column){info->name, info->name, UNIT_SHARE, info->meaning,
                                             "its time ÷ the row's thread time",
                                             .traits = COLUMN_TEXT_ONLY | COLUMN_IF_ANY,
                                             .expendable = state == STATE_WORK ? work_expendable
                                                                               : SLIGHT_EXPENDABLE,
                                             .metric = state_metric(table, state, true)});
    }
    table_add_column(
        table, (struct column){"overhead", "overhead", UNIT_SHARE, "in the OpenMP runtime",
                               "(creation + scheduling + reduction + atomic + tasking + "
                               "other) ÷ the row's thread time",
                               .traits = COLUMN_TEXT_ONLY | COLUMN_IF_ANY,
                               .expendable = SLIGHT_EXPENDABLE, .metric = &metric_overhead_share});
}

// A narrow terminal first drops the states of which no row has much.
static void put_state_share(struct table *table, double share)
{
    struct column *column = &table->columns.items[table->rows.items[table->rows.count - 1].filled];
    if (share >= 0.05 && column->expendable == SLIGHT_EXPENDABLE)
        column->expendable = 1;
    table_put_number(table, share);
}

void states_put(struct table *table, const struct account *account)
{
    struct account_totals totals = {.time_s = NAN};
    if (account)
        totals = account_totals_of(account);
    for (int state = 0; state < STATE_COUNT; state++) {
        double time_s = account ? account->time_s[state] : NAN;
        table_put_number(table, time_s);
        if (thread_states[state].group != GROUP_OVERHEAD)
            put_state_share(table, account_share(&totals, time_s));
    }
    put_state_share(table, account_share(&totals, totals.overhead_s));
}

struct column work_part_column(struct table *table, enum work_part part, struct metric metric)
{
    const struct work_part_info *info = &work_parts[part];
    return (struct column){pool_format(table->pool, "work_parts.%s", info->name),
                           info->name,
                           UNIT_SECONDS,
                           info->meaning,
                           .traits = COLUMN_DATA_ONLY,
                           .metric = table_keep_metric(table, metric)};
}

void work_parts_add_columns(struct table *table)
{
    for (enum work_part part = 0; part < WORK_PART_COUNT; part++) {
        struct metric metric = metric_of_part(part);
        table_add_column(table, work_part_column(table, part, metric));
        metric.per = metric_time.plus;
        if (part != PART_COMPUTING)
            table_add_column(
                table,
                (struct column){
                    pool_format(table->pool, "%s_share", work_parts[part].name),
                    work_parts[part].name, UNIT_SHARE,
                    pool_format(table->pool, "a part of work: %s", work_parts[part].meaning),
                    "its time ÷ the row's thread time", .traits = COLUMN_TEXT_ONLY | COLUMN_IF_ANY,
                    .expendable = SLIGHT_EXPENDABLE, .metric = table_keep_metric(table, metric)});
    }
}

void work_parts_put(struct table *table, const struct account *account)
{
    // Samples cannot tell a smaller share from none.
    const double least_share = 0.02;
    for (enum work_part part = 0; part < WORK_PART_COUNT; part++) {
        double share =
            table_put_metric(table, account, false)->number / metric_value(&metric_time, account);
        if (part != PART_COMPUTING)
            put_state_share(table, share >= least_share ? share : NAN);
    }
}

void off_cpu_add_columns(struct table *table, int traits, int expendable)
{
    static const struct column columns[] = {
        {"cpu_s", "on CPU", UNIT_SECONDS, .description = "running, whether at work or spinning",
         .metric = &metric_on_cpu},
        {"preempted_s", "preempted", UNIT_SECONDS,
         .description = "able to run, but waiting for a CPU", .metric = &metric_preempted},
        {"blocked_s", "blocked", UNIT_SECONDS, "asleep in the kernel",
         .formula = "time − on CPU − preempted", .metric = &metric_blocked},
        {"spin_s", "spin", UNIT_SECONDS, .description = "waiting on a CPU", .traits = COLUMN_IF_ANY,
         .expendable = 1, .metric = &metric_spin},
        {"sleep_s", "sleep", UNIT_SECONDS, .description = "waiting while blocked",
         .traits = COLUMN_IF_ANY, .expendable = 2, .metric = &metric_sleep},
        {"machine_wait_s", "machine wait", UNIT_SECONDS,
         .description =
             "waiting while the awaited threads were preempted; an estimate from the snapshots",
         .traits = COLUMN_IF_ANY, .metric = &metric_machine_wait},
    };
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        struct column column = columns[i];
        column.traits |= traits;
        column.expendable += expendable;
        table_add_column(table, column);
    }
}

void off_cpu_put(struct table *table, const struct account_totals *totals)
{
    table_put_number(table, totals->on_cpu_s);
    table_put_number(table, totals->preempted_s);
    table_put_number(table, totals->blocked_s);
    table_put_number(table, totals->spin_s);
    table_put_number(table, totals->sleep_s);
    table_put_number(table, totals->machine_wait_s);
}

void site_add_columns(struct table *table, const char *title)
{
    const struct column columns[] = {
        {"shown", title, .traits = COLUMN_TEXT_ONLY | COLUMN_SHRINKS | COLUMN_INDENTED},
        {"name", .description = "its function and place", .traits = COLUMN_DATA_ONLY},
        {"function", .description = "the source function around it", .traits = COLUMN_DATA_ONLY},
        {"file", .description = "the source file's path", .traits = COLUMN_DATA_ONLY},
        {"line", NULL, UNIT_ID, "the directive's or call's line", .traits = COLUMN_DATA_ONLY},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
}

void site_put(struct table *table, const char *shown, const struct source_location *place)
{
    table_put_text(table, shown);
    table_put_text(table, place->name);
    table_put_text(table, *place->function ? place->function : NULL);
    table_put_text(table, place->file);
    table_put_count(table, place->line > 0 ? place->line : -1);
}

void owner_add_columns(struct table *table, const char *key, const char *title)
{
    table_add_column(table,
                     (struct column){key, .description = "the name of what the row is part of",
                                     .traits = COLUMN_DATA_ONLY});
    table_add_column(table,
                     (struct column){"owner", title, .traits = COLUMN_TEXT_ONLY | COLUMN_SHRINKS});
}

void owner_put(struct table *table, const char *owner, bool first)
{
    table_put_text(table, owner);
    table_put_text(table, first ? owner : NULL);
}

void histogram_add_columns(struct table *table, const char *owner_key, const char *owner_title,
                           const char *counted)
{
    const struct column columns[] = {
        {"from_s", "from", UNIT_SECONDS, .description = "the bucket's lower bound"},
        {"to_s", "to", UNIT_SECONDS, .description = "the bucket's upper bound"},
        {"class", "class", UNIT_TEXT, "fast, good or slow, by the bucket's mean",
         .traits = COLUMN_IF_ANY},
        {"count", counted, UNIT_COUNT, .description = "how many lasted this long"},
        {"total_s", "total", UNIT_SECONDS, .description = "their time together"},
        {"bar", "", UNIT_SHARE, .traits = COLUMN_BAR, .expendable = 1},
    };
    owner_add_columns(table, owner_key, owner_title);
    table_add_columns(table, columns, COUNT_OF(columns));
}

void histogram_put(struct table *table, const char *owner, const struct durations *durations,
                   const struct duration_limits *limits, bool for_reading)
{
    SCOPED(durations_deinit) struct durations shown;
    durations_coarsen(durations, for_reading ? READABLE_BUCKETS : SIZE_MAX, limits, &shown);
    VECTOR_EACH (bucket, &shown.buckets) {
        table_add_row(table);
        owner_put(table, owner, bucket == shown.buckets.items);
        table_put_number(table, bucket->from_s);
        table_put_number(table, bucket->to_s);
        table_put_text(table,
                       limits ? duration_class_names[duration_class_of(*limits, bucket)] : NULL);
        table_put_number(table, bucket->count);
        table_put_number(table, bucket->total_s);
        table_put_number(table, bucket->count / shown.count);
    }
}
