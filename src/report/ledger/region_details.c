// The tables about what went on inside regions.
#include "report/ledger/columns.h"
#include "report/ledger/regions.h"

#include <math.h>

// A row with less of its region's time says nothing.
static const double NOTABLE = 0.0005;

struct detail {
    struct table *table;
    const struct region *region;
    const char *owner;
    size_t first_row; // Of this region.
    bool for_reading;
};

static void start_row(const struct detail *detail)
{
    table_add_row(detail->table);
    owner_put(detail->table, detail->owner, detail->table->rows.count == detail->first_row + 1);
}

static const struct shown_counter {
    const char *name, *title, *meaning;
    struct metric metric;
} counters[] = {
#define AS_COUNTER(id, name, title, meaning) \
    {#name, title, meaning, {.plus = {MEASURE_BIT(id), 0}}},
    SITE_COUNTERS(AS_COUNTER)
#undef AS_COUNTER
};

static void constructs_columns(struct table *table)
{
    static const struct column columns[] = {
        {"region", .description = "the region that it is in", .traits = COLUMN_DATA_ONLY},
        {"kind", .description = "the construct; region is the own code and the closing barrier",
         .traits = COLUMN_DATA_ONLY},
        {"entries", "entries", UNIT_COUNT, "how often threads came here, all together",
         .expendable = 2, .metric = &metric_count},
        {"work_s", "work", UNIT_SECONDS, .description = "thread time in the program's code",
         .metric = &metric_work},
        {"wait_s", "wait", UNIT_SECONDS,
         .description = "thread time at its barrier, lock or other wait", .metric = &metric_wait},
        {"overhead_s", "overhead", UNIT_SECONDS, .description = "thread time in the runtime",
         .metric = &metric_overhead},
        {"potential_gain_s", "gain", UNIT_SECONDS, "its part of the region's potential gain",
         .formula = "(wait − mpi − device + overhead) ÷ team size", .metric = &metric_gain},
        {"schedule", "schedule", UNIT_TEXT, "a loop's, where the runtime reveals it",
         .traits = COLUMN_IF_ANY, .expendable = 1},
        {"chunk_size", NULL, UNIT_COUNT, "as last seen", .traits = COLUMN_DATA_ONLY},
    };
    site_add_columns(table, "Inside the regions");
    table_add_columns(table, columns, COUNT_OF(columns));
    for (const struct shown_counter *counter = counters; counter < counters + COUNT_OF(counters);
         counter++)
        if (counter->title)
            table_add_column(
                table,
                (struct column){counter->name, counter->title, UNIT_COUNT, counter->meaning,
                                .traits = COLUMN_IF_ANY,
                                .expendable = 2 + (int)(counters + COUNT_OF(counters) - counter),
                                .metric = &counter->metric});
    for (int state = 0; state < STATE_COUNT; state++)
        state_add_seconds_column(table, state);
}

static const char *construct_title(struct pool *pool, const struct construct *construct)
{
    if (construct->kind == SITE_REGION)
        return "own code and closing barrier";
    return pool_format(pool, "%s %s",
                       *construct->label ? construct->label : site_kind_names[construct->kind],
                       construct->place.where);
}

static void put_if_known(struct table *table, double number)
{
    table_put_number(table, number)->text = isnan(number) ? "" : NULL;
}

static void put_construct(const struct detail *detail, const struct construct *construct)
{
    struct table *table = detail->table;
    const struct account *account = &construct->account;
    table_add_row(table)->depth = 1;
    site_put(table, construct_title(table->pool, construct), &construct->place);
    table_put_text(table, detail->owner);
    table_put_text(table, site_kind_names[construct->kind]);
    table_put_metric(table, account, false); // Entries are always counted.
    for (int time = 0; time < 4; time++)     // Work, wait, overhead and gain.
        table_put_metric(table, account, construct->estimated);
    const char *schedule = schedule_names[construct->schedule];
    if (*schedule && detail->for_reading && construct->chunk_size > 0)
        schedule = pool_format(table->pool, "%s,%.0f", schedule, construct->chunk_size);
    if (detail->for_reading && construct->runtime_schedule &&
        construct->schedule != SCHEDULE_RUNTIME)
        schedule = pool_format(table->pool, "runtime: %s", schedule);
    table_put_text(table, *schedule ? schedule : NULL);
    table_put_number(table, construct->chunk_size);
    for (const struct shown_counter *counter = counters; counter < counters + COUNT_OF(counters);
         counter++) {
        // A counter that stayed at zero does not apply to this kind of construct.
        double count = metric_value(&counter->metric, account);
        if (counter->title)
            put_if_known(table, count > 0 ? count : NAN);
    }
    for (int state = 0; state < STATE_COUNT; state++)
        table_put_metric(table, account, false);
}

static void constructs_rows(const struct detail *detail)
{
    if (detail->for_reading) {
        if (detail->region->constructs.count < 2)
            return;
        table_add_row(detail->table);
        table_put_text(detail->table, detail->owner);
    }
    VECTOR_EACH (construct, &detail->region->constructs)
        put_construct(detail, construct);
}

static void callers_columns(struct table *table)
{
    static const struct column columns[] = {
        {"instances", "instances", UNIT_COUNT, "how often this caller opened the region",
         .expendable = 1, .metric = &metric_instances},
        {"elapsed_s", "elapsed", UNIT_SECONDS, "wall time, summed over those instances",
         .metric = &metric_region_elapsed},
        {"potential_gain_s", "gain", UNIT_SECONDS, "its part of the region's potential gain",
         .formula = "(wait − mpi − device + overhead) ÷ team size", .metric = &metric_gain},
    };
    owner_add_columns(table, "region", "By caller");
    site_add_columns(table, "called from");
    table_add_columns(table, columns, COUNT_OF(columns));
}

static void callers_rows(const struct detail *detail)
{
    const struct region *region = detail->region;
    if (detail->for_reading && region->callers.count < 2)
        return;
    VECTOR_EACH (part, &region->callers) {
        struct source_location place = part->caller->place;
        place.name = part->caller->name;
        start_row(detail);
        site_put(detail->table, place.name, &place);
        for (int figure = 0; figure < 3; figure++) // Instances, elapsed and gain.
            table_put_metric(detail->table, &part->account, region->estimated);
    }
}

static void states_columns(struct table *table)
{
    static const struct column columns[] = {
        {"state", "state", .description = "what the threads were doing"},
        {"time_s", "time", UNIT_SECONDS, .description = "thread time"},
        {"potential_gain_s", "gain", UNIT_SECONDS, "its part of the region's potential gain",
         .formula = "time ÷ team size"},
    };
    owner_add_columns(table, "region", "By state");
    table_add_columns(table, columns, COUNT_OF(columns));
    off_cpu_add_columns(table, 0, 1);
}

static void states_rows(const struct detail *detail)
{
    const struct region *region = detail->region;
    double least_s = detail->for_reading ? NOTABLE * account_totals_of(&region->account).time_s : 0;
    for (int state = 0; state < STATE_COUNT; state++) {
        struct account_totals totals = account_totals_in(&region->account, state);
        if (!(totals.time_s > least_s))
            continue;
        start_row(detail);
        table_put_text(detail->table, thread_states[state].name);
        table_put_estimate(detail->table, totals.time_s, region->estimated);
        put_if_known(detail->table, state_is_loss(state) ? region->account.gain_s[state] : NAN);
        off_cpu_put(detail->table, &totals);
    }
}

static void positions_columns(struct table *table)
{
    static const struct column columns[] = {
        {"position", "thread", UNIT_ID,
         .description = "its number in the team, as omp_get_thread_num gives it"},
        {"work_s", "work", UNIT_SECONDS, .description = "the others wait for the one with most"},
        {"wait_s", "wait", UNIT_SECONDS, .description = "at barriers, locks and other waits"},
        {"overhead_s", "overhead", UNIT_SECONDS, "in the runtime", .expendable = 2},
        {"preempted_s", "preempted", UNIT_SECONDS, "the part of its work spent waiting for a CPU",
         .traits = COLUMN_IF_ANY, .expendable = 1},
        {"bar", "", UNIT_SHARE, .traits = COLUMN_BAR, .expendable = 3},
    };
    owner_add_columns(table, "region", "Work by thread");
    table_add_columns(table, columns, COUNT_OF(columns));
}

static void positions_rows(const struct detail *detail)
{
    const struct region *region = detail->region;
    VECTOR_EACH (account, &region->positions) {
        struct account_totals totals = account_totals_of(account);
        if (!(totals.time_s > 0))
            continue;
        start_row(detail);
        table_put_count(detail->table, account - region->positions.items);
        table_put_estimate(detail->table, account->time_s[STATE_WORK], region->estimated);
        table_put_estimate(detail->table, totals.wait_s, region->estimated);
        table_put_estimate(detail->table, totals.overhead_s, region->estimated);
        table_put_number(detail->table, account->preempted_s[STATE_WORK]);
        table_put_number(detail->table, region_work_share(region, account));
    }
}

static void durations_columns(struct table *table)
{
    histogram_add_columns(table, "region", "Durations", "instances");
}

static void durations_rows(const struct detail *detail)
{
    const struct region *region = detail->region;
    if (!detail->for_reading || region->durations.count > 1)
        histogram_put(detail->table, detail->owner, &region->durations, &region->limits,
                      detail->for_reading);
}

static void classes_columns(struct table *table)
{
    static const struct column columns[] = {
        {"class", "class", .description = "fast, good or slow"},
        {"from_s", "from", UNIT_SECONDS, "where the class starts",
         .formula = "by default 25% and 75% of the way from the shortest instance to the longest"},
        {"to_s", "to", UNIT_SECONDS, .description = "where the class ends"},
        {"count", "instances", UNIT_COUNT, .description = "how many are in it"},
        {"total_s", "total", UNIT_SECONDS, .description = "their elapsed time together"},
    };
    owner_add_columns(table, "region", "Duration classes");
    table_add_columns(table, columns, COUNT_OF(columns));
}

static void classes_rows(const struct detail *detail)
{
    const struct region *region = detail->region;
    if (region->durations.count <= detail->for_reading)
        return;
    for (int i = 0; i < DURATION_CLASS_COUNT; i++) {
        start_row(detail);
        table_put_text(detail->table, duration_class_names[i]);
        table_put_number(detail->table, region->classes[i].from_s);
        table_put_number(detail->table, region->classes[i].to_s);
        table_put_number(detail->table, region->classes[i].count);
        table_put_number(detail->table, region->classes[i].total_s);
    }
}

static void slowest_columns(struct table *table)
{
    static const struct column columns[] = {
        {"elapsed_s", "elapsed", UNIT_SECONDS, .description = "of this instance"},
        {"began_s", "began at", UNIT_SECONDS, .description = "from the start of the run"},
        {"rank", "rank", UNIT_ID, "its MPI rank", .traits = COLUMN_IF_ANY},
    };
    owner_add_columns(table, "region", "Slowest instances");
    table_add_columns(table, columns, COUNT_OF(columns));
}

static void slowest_rows(const struct detail *detail)
{
    VECTOR_EACH (instance, &detail->region->slowest) {
        start_row(detail);
        table_put_number(detail->table, instance->elapsed_s);
        table_put_number(detail->table, instance->began_s);
        table_put_count(detail->table, instance->rank);
    }
}

static void span_columns(struct table *table)
{
    static const struct column columns[] = {
        {"kind", .description = "task, or region for its own code", .traits = COLUMN_DATA_ONLY},
        {"span_s", "on the span", UNIT_SECONDS, .description = "its work on the longest chain"},
        {"share", "share", UNIT_SHARE, .description = "of the region's span"},
    };
    owner_add_columns(table, "region", "Span of");
    site_add_columns(table, "made up of");
    table_add_columns(table, columns, COUNT_OF(columns));
}

static void span_rows(const struct detail *detail)
{
    struct table *table = detail->table;
    if (detail->for_reading && !detail->region->has_tasks)
        return;
    VECTOR_EACH (part, &detail->region->span_parts) {
        start_row(detail);
        site_put(table,
                 part->is_task ? pool_format(table->pool, "task %s", part->place.name) : "own code",
                 &part->place);
        table_put_text(table, site_kind_names[part->is_task ? SITE_TASK : SITE_REGION]);
        table_put_number(table, part->span_s);
        table_put_number(table, part->share);
    }
}

struct table *report_region_detail(struct document *document, enum region_detail detail,
                                   struct region_choice choice)
{
    static const struct {
        const char *key;
        void (*add_columns)(struct table *table);
        void (*add_rows)(const struct detail *detail);
    } kinds[DETAIL_COUNT] = {
        [DETAIL_CONSTRUCTS] = {"constructs", constructs_columns, constructs_rows},
        [DETAIL_CALLERS] = {"callers", callers_columns, callers_rows},
        [DETAIL_STATES] = {"states", states_columns, states_rows},
        [DETAIL_POSITIONS] = {"positions", positions_columns, positions_rows},
        [DETAIL_DURATIONS] = {"durations", durations_columns, durations_rows},
        [DETAIL_CLASSES] = {"duration_classes", classes_columns, classes_rows},
        [DETAIL_SLOWEST] = {"slowest", slowest_columns, slowest_rows},
        [DETAIL_SPAN] = {"span_parts", span_columns, span_rows},
    };
    struct table *table = document_add_table(document, kinds[detail].key, NULL);
    kinds[detail].add_columns(table);
    for (size_t i = 0; i < choice.count; i++) {
        const struct region *region = &choice.first[i];
        kinds[detail].add_rows(
            &(struct detail){table, region, region->title, table->rows.count, choice.for_reading});
    }
    return table;
}
