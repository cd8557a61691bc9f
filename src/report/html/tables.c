// The table model and other small things that every part of the page's data uses.
#include "analysis/signals.h"
#include "report/html/parts.h"
#include "report/ledger/columns.h"

const enum measure_kind page_measures[PAGE_MEASURE_COUNT] = {
    MEASURE_CPU, MEASURE_TIME, MEASURE_IDLE_BLAME, MEASURE_LOCK_BLAME};

json_t *page_texts(const char *const *texts, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_from_text(texts[i]));
    return array;
}

json_t *page_numbers(const double *numbers, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_from_number(numbers[i]));
    return array;
}

json_t *page_place(const struct source_location *place)
{
    return json_pack("{so so so so si}", "name", json_from_text(place->name), "function",
                     json_from_text(place->function), "where", json_from_text(place->where), "file",
                     json_from_text(place->file), "line", place->line);
}

static json_t *slots_json(struct terms terms)
{
    int slots[ACCOUNT_SLOTS];
    json_t *array = json_array();
    for (int at = 0, count = terms_slots(terms, slots); at < count; at++)
        json_array_append_new(array, json_integer(slots[at]));
    return array;
}

static json_t *metric_json(const struct metric *metric)
{
    return json_pack("{so so so sb}", "plus", slots_json(metric->plus), "minus",
                     slots_json(metric->minus), "per", slots_json(metric->per), "perWhole",
                     metric->per_whole);
}

static json_t *column_json(const struct column *column)
{
#define AS_IDENTIFIER(id, name) #id,
    static const char *const units[] = {UNITS(AS_IDENTIFIER)};
    return json_pack(
        "{so so ss so so sb sb sb sb so}", "key", json_from_text(column->key), "title",
        json_from_text(column->title), "unit", units[column->unit], "description",
        json_from_text(column->description), "formula", json_from_text(column->formula), "hidden",
        column->traits & COLUMN_DATA_ONLY, "ifAny", column->traits & COLUMN_IF_ANY, "bar",
        (column->traits & COLUMN_BAR) == COLUMN_BAR, "wholeRun", column->traits & COLUMN_WHOLE_RUN,
        "metric", column->metric ? metric_json(column->metric) : json_null());
}

static json_t *row_json(const struct table *table, const struct table_row *row)
{
    json_t *values = json_object(), *marks = json_object();
    VECTOR_EACH (column, &table->columns) {
        const struct table_cell *cell = &row->cells[column - table->columns.items];
        bool is_text = column->unit == UNIT_TEXT;
        json_object_set_new_nocheck(values, column->key,
                                    is_text ? json_from_text(cell->text)
                                            : json_from_number(cell->number));
        if (cell->flag || cell->estimate || (!is_text && cell->text))
            json_object_set_new_nocheck(marks, column->key,
                                        json_pack("{so sb so}", "flag", json_from_text(cell->flag),
                                                  "estimate", cell->estimate, "text",
                                                  json_from_text(is_text ? NULL : cell->text)));
    }
    return json_pack("{so so si sb sb}", "values", values, "marks", marks, "depth", row->depth,
                     "strong", row->strong, "minor", row->minor);
}

json_t *page_table(const struct table *table)
{
    json_t *columns = json_array(), *rows = json_array();
    VECTOR_EACH (column, &table->columns)
        json_array_append_new(columns, column_json(column));
    VECTOR_EACH (row, &table->rows)
        json_array_append_new(rows, row_json(table, row));
    return json_pack("{so so so so}", "title", json_from_text(table->title), "columns", columns,
                     "rows", rows, "notes", page_texts(table->notes.items, table->notes.count));
}

json_t *page_document(const struct document *document)
{
    json_t *tables = json_object();
    VECTOR_EACH (table, &document->tables)
        json_object_set_new(tables, (*table)->key, page_table(*table));
    return json_pack("{so so}", "headlines",
                     page_texts(document->headlines.items, document->headlines.count), "tables",
                     tables);
}

static json_t *grid_columns(void)
{
    static const struct column sums[] = {
        {"time_s", "thread time", UNIT_SECONDS, "on a CPU or not; a nested region's is its own",
         .formula = "work + wait + overhead", .metric = &metric_time},
        {"wait_s", "wait", UNIT_SECONDS, "for other threads, ranks or devices, spinning or asleep",
         .formula = "idle + imbalance + lock + task_wait + mpi + device", .metric = &metric_wait},
        {"overhead_s", "overhead", UNIT_SECONDS, "in the OpenMP runtime",
         .formula = "creation + scheduling + reduction + atomic + tasking + other",
         .metric = &metric_overhead},
    };
    SCOPED(document_deinit) struct document document = {0};
    struct table *table = document_add_table(&document, "grid", NULL);
    table_add_columns(table, sums, COUNT_OF(sums));
    for (int state = 0; state < STATE_COUNT; state++)
        state_add_seconds_column(table, state);
    off_cpu_add_columns(table, 0, 0);
    return page_table(table);
}

// What `account_lost_to_machine` sums.
static struct terms terms_lost_to_machine(enum thread_state state)
{
    bool is_wait = thread_states[state].group == GROUP_WAIT;
    return (struct terms){is_wait ? MEASURE_BIT(MACHINE_WAIT) : MEASURE_BIT(PREEMPTED),
                          1U << state};
}

static json_t *piece_json(const char *name, const char *colour, const char *meaning,
                          struct metric metric)
{
    return json_pack("{ss ss ss so}", "name", name, "colour", colour, "meaning", meaning, "metric",
                     metric_json(&metric));
}

// The pieces of the main bar, which add up to all thread time. As in the summary's list of losses,
// work is divided into its parts, and what regions lost to preemption is apart from its state.
static json_t *pieces_json(void)
{
    json_t *pieces = json_array(), *lost = json_array();
    for (enum work_part part = 0; part < WORK_PART_COUNT; part++)
        json_array_append_new(pieces,
                              piece_json(work_parts[part].name,
                                         part == PART_COMPUTING ? "work" : work_parts[part].name,
                                         work_parts[part].meaning, metric_of_part(part)));
    for (enum thread_state state = 0; state < STATE_COUNT; state++) {
        const struct state_info *info = &thread_states[state];
        struct metric metric = {.plus = {MEASURE_BIT(TIME), 1U << state}};
        if (state_is_loss(state) && state != STATE_IDLE)
            metric.minus = terms_lost_to_machine(state);
        json_t *slots = slots_json(metric.minus);
        json_array_extend(lost, slots);
        json_decref(slots);
        if (state != STATE_WORK)
            json_array_append_new(pieces,
                                  piece_json(info->name, info->name, info->meaning, metric));
    }
    json_t *machine =
        piece_json("machine wait", "machine_wait",
                   "waiting for a thread that had no CPU, or without one inside the OpenMP runtime",
                   (struct metric){0});
    json_object_set_new(json_object_get(machine, "metric"), "plus", lost);
    json_array_append_new(pieces, machine);
    return pieces;
}

json_t *page_vocabulary(void)
{
    static const char *const groups[] = {
        [GROUP_WORK] = "work", [GROUP_WAIT] = "wait", [GROUP_OVERHEAD] = "overhead"};
    json_t *states = json_array(), *signals = json_object();
    for (const struct state_info *info = thread_states; info < thread_states + STATE_COUNT; info++)
        json_array_append_new(states, json_pack("{ss ss ss ss}", "name", info->name, "group",
                                                groups[info->group], "frame", info->frame_name,
                                                "meaning", info->meaning));
    for (size_t i = 0; i < time_signal_count; i++)
        json_object_set_new(
            signals, time_signals[i].key,
            json_pack("{sf ss}", "share", time_signals[i].share, "reason", time_signals[i].reason));
    const struct metric preempted_work = {.plus = {MEASURE_BIT(PREEMPTED), STATE_BIT(WORK)},
                                          .per = metric_work.plus};
    return json_pack("{so so si so si si so so so so sf si}", "pieces", pieces_json(),
                     "preemptedWork", metric_json(&preempted_work), "workPartCount",
                     WORK_PART_COUNT, "timeSlots", slots_json(metric_time.plus), "stateSlotCount",
                     STATE_MEASURE_COUNT * STATE_COUNT, "slotCount", ACCOUNT_SLOTS, "capacity",
                     metric_json(&metric_capacity), "states", states, "grid", grid_columns(),
                     "signals", signals, "leastSignal", SIGNAL_LEAST_SHARE, "snapshotWhole",
                     SNAPSHOT_WHOLE);
}
