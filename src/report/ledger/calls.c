// The tables about locks, tasks and MPI calls.
#include "report/ledger/columns.h"

#include "report/ledger/tables.h"

#include <math.h>

// Text leaves out a holder with less of its lock's blame.
static const double NOTABLE = 0.02;

static struct table *start_table(struct document *document, const char *key, const char *title,
                                 const struct column *columns, size_t count)
{
    struct table *table = document_add_table(document, key, NULL);
    site_add_columns(table, title);
    table_add_columns(table, columns, count);
    return table;
}

static void start_row(struct table *table, const struct source_location *place)
{
    table_add_row(table);
    site_put(table, place->name, place);
}

static void add_rank_columns(struct table *table, const struct calls *calls)
{
    static const struct column columns[] = {
        {"least_s", "least", UNIT_SECONDS, "of any one rank", .expendable = 2,
         .traits = COLUMN_WHOLE_RUN},
        {"mean_s", "mean", UNIT_SECONDS, "over the ranks", .expendable = 1,
         .traits = COLUMN_WHOLE_RUN},
        {"most_s", "most", UNIT_SECONDS, .description = "of any one rank",
         .traits = COLUMN_WHOLE_RUN},
        {"most_rank", "on rank", UNIT_ID, .description = "the rank that has most",
         .traits = COLUMN_WHOLE_RUN},
    };
    if (calls->rank_count > 1)
        table_add_columns(table, columns, COUNT_OF(columns));
}

static void put_ranks(struct table *table, const struct calls *calls, const struct call_place *call)
{
    if (calls->rank_count <= 1)
        return;
    table_put_number(table, call->least_s);
    table_put_number(table, call->mean_s);
    table_put_number(table, call->most_s);
    table_put_count(table, call->most_rank);
}

static const char *kind_name(const struct call_place *lock)
{
    if (lock->site != NO_ID)
        return site_kind_names[lock->kind];
    return call_is_spin_loop(lock) ? "spin_loop" : "library";
}

struct table *report_locks(struct document *document, const struct calls *locks)
{
    static const struct column columns[] = {
        {"kind", "kind",
         .description = "critical, lock, nest_lock, ordered, mutex, rwlock, spin_lock, semaphore, "
                        "condition, thread_barrier or futex; from samples, library or spin_loop"},
        {"call", "in", .description = "the library's function that takes it",
         .traits = COLUMN_IF_ANY, .expendable = 2},
        {"acquisitions", "acquisitions", UNIT_COUNT, .description = "by all threads together",
         .metric = &metric_count},
        {"wait_s", "wait", UNIT_SECONDS,
         .description = "thread time spent waiting here, spinning or asleep",
         .metric = &metric_lock_wait},
        {"hold_s", "hold", UNIT_SECONDS, .description = "from acquisition here to release",
         .metric = &metric_hold},
        {"hold_each_s", "hold each", UNIT_SECONDS, "the mean hold", "hold ÷ acquisitions",
         .expendable = 3, .metric = &metric_hold_each},
        {"spin_s", "spin", UNIT_SECONDS, "the part of the wait that was on a CPU", .expendable = 4,
         .metric = &metric_lock_spin},
    };
    struct table *table = start_table(document, "locks", "Taken at", columns, COUNT_OF(columns));
    add_rank_columns(table, locks);
    VECTOR_EACH (lock, &locks->rows) {
        start_row(table, &lock->place);
        table_put_text(table, kind_name(lock));
        table_put_text(table, site_is_in_libc(lock->kind) && *lock->label ? lock->label : NULL);
        table_put_metric(table, &lock->account, false);
        table_put_metric(table, &lock->account, lock->estimated);
        table_put_metric(table, &lock->account, lock->estimated);
        table_put_metric(table, &lock->account, lock->estimated);
        table_put_metric(table, &lock->account, false);
        put_ranks(table, locks, lock);
    }
    if (!locks->rows.count)
        table_note(table, "No critical section, OpenMP lock or other contended lock was seen.");
    return table;
}

struct table *report_lock_holders(struct document *document, const struct call_place *locks,
                                  size_t count)
{
    static const struct column columns[] = {
        {"function", "while running", UNIT_TEXT, "the function that the holder was in",
         .traits = COLUMN_SHRINKS},
        {"lock_blame_s", "others waited", UNIT_SECONDS,
         .description = "thread time that others waited for that lock meanwhile, from samples"},
        {"share", "%", UNIT_SHARE,
         .description = "of the waiting that holders from that place caused"},
    };
    struct table *table = document_add_table(document, "holders", NULL);
    owner_add_columns(table, "lock", "Held from");
    table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < count; i++) {
        const struct call_place *lock = &locks[i];
        VECTOR_EACH (holder, &lock->holders) {
            bool first = holder == lock->holders.items;
            table_add_row(table)->minor = !first && holder->share < NOTABLE;
            owner_put(table, lock->place.name, first);
            table_put_text(table, holder->function);
            table_put_estimate(table, holder->blame_s, true);
            table_put_number(table, holder->share);
        }
    }
    return table;
}

struct table *report_tasks(struct document *document, const struct calls *tasks)
{
    static const struct column columns[] = {
        {"count", "count", UNIT_COUNT, .description = "bodies that ran", .metric = &metric_count},
        {"work_s", "work", UNIT_SECONDS, .description = "their own, without nested tasks and waits",
         .metric = &metric_work},
        {"mean_work_s", "mean size", UNIT_SECONDS, "the work of one", .formula = "work ÷ count",
         .metric = &metric_work_each},
        {"median_work_s", "median", UNIT_SECONDS, "the middle size, to within a fifth",
         .expendable = 4, .traits = COLUMN_WHOLE_RUN},
        {"tasking_s", "overhead", UNIT_SECONDS, "the runtime's time to create and switch them",
         .expendable = 3, .metric = &metric_tasking},
        {"cost_each_s", "cost each", UNIT_SECONDS, "what the runtime charges for one",
         .formula = "overhead ÷ count", .metric = &metric_tasking_each},
    };
    struct table *table = start_table(document, "tasks", "Task", columns, COUNT_OF(columns));
    add_rank_columns(table, tasks);
    VECTOR_EACH (task, &tasks->rows) {
        start_row(table, &task->place);
        table_put_metric(table, &task->account, false);
        table_put_metric(table, &task->account, task->estimated);
        table_put_metric(table, &task->account, task->estimated);
        table_put_number(table, durations_quantile(&task->sizes, 0.5));
        table_put_metric(table, &task->account, task->estimated);
        table_put_metric(table, &task->account, task->estimated);
        if (task->is_costly)
            table_flag(table, "The runtime costs over a quarter of what these tasks do.");
        put_ranks(table, tasks, task);
    }
    if (!tasks->rows.count)
        table_note(table, "No task was seen.");
    return table;
}

struct table *report_task_sizes(struct document *document, const struct call_place *tasks,
                                size_t count, bool for_reading)
{
    struct table *table = document_add_table(document, "sizes", NULL);
    histogram_add_columns(table, "task", "Sizes", "tasks");
    for (size_t i = 0; i < count; i++)
        histogram_put(table, tasks[i].place.name, &tasks[i].sizes, NULL, for_reading);
    return table;
}

struct table *report_spans(struct document *document, const struct regions *regions)
{
    static const struct column columns[] = {
        {"work_s", "work", UNIT_SECONDS, .description = "of the region's whole task graph"},
        {"span_s", "span", UNIT_SECONDS, .description = "the longest chain of that work"},
        {"parallelism", "parallelism", UNIT_NUMBER, "no number of threads gives a larger speed-up",
         .formula = "work ÷ span"},
        {"team_size", "team", UNIT_COUNT, .description = "threads in its largest team"},
    };
    struct table *table = start_table(document, "spans", "Region", columns, COUNT_OF(columns));
    VECTOR_EACH (region, &regions->rows) {
        if (isnan(region->span_s) || !region->has_tasks)
            continue;
        start_row(table, &region->place);
        table_put_number(table, region->span_work_s);
        table_put_number(table, region->span_s);
        table_put_number(table, region->parallelism);
        if (region->parallelism < 0.9 * region->team_size)
            table_flag(table, "The task graph cannot keep the whole team busy.");
        table_put_count(table, region->team_size);
    }
    return table;
}

struct table *report_mpi_calls(struct document *document, const struct calls *calls)
{
    static const struct column columns[] = {
        {"call", "call", .description = "the MPI function"},
        {"count", "calls", UNIT_COUNT, "by all ranks together", .expendable = 3,
         .metric = &metric_count},
        {"time_s", "time", UNIT_SECONDS, .description = "inside them, of all ranks together",
         .metric = &metric_mpi},
    };
    struct table *table = start_table(document, "mpi_calls", "MPI at", columns, COUNT_OF(columns));
    add_rank_columns(table, calls);
    VECTOR_EACH (call, &calls->rows) {
        start_row(table, &call->place);
        table_put_text(table, call->label);
        table_put_metric(table, &call->account, false);
        table_put_metric(table, &call->account, call->estimated);
        put_ranks(table, calls, call);
    }
    return table;
}
