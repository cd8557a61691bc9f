// The tables of the `threads` view.
#include "report/ledger/columns.h"
#include "report/ledger/tables.h"

#include <math.h>

// A state with less of all thread time is left out.
static const double NOTABLE = 0.0005;

void thread_add_columns(struct table *table, const struct threads *threads, const char *title)
{
    bool by_pid = threads->many_processes && !threads->many_ranks;
    const struct column columns[] = {
        {"rank", "Rank", UNIT_ID, "its MPI rank",
         .traits = threads->many_ranks ? 0 : COLUMN_DATA_ONLY},
        {"pid", "Process", UNIT_ID, "its process", .traits = by_pid ? 0 : COLUMN_DATA_ONLY},
        {"thread", title, UNIT_ID,
         .description = "its number in the outermost team; threads without one follow"},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
}

void thread_put(struct table *table, const struct thread_times *thread)
{
    table->rows.items[table->rows.count - 1].minor = thread->is_minor;
    table_put_count(table, thread->rank);
    table_put_count(table, thread->pid);
    table_put_count(table, thread->number);
}

static void put_off_cpu(struct table *table, const struct thread_times *thread)
{
    struct account_totals totals = {.spin_s = NAN, .sleep_s = NAN, .machine_wait_s = NAN};
    if (thread->measured)
        totals = account_totals_of(&thread->account);
    totals.on_cpu_s = thread->cpu_s;
    totals.preempted_s = thread->preempted_s;
    totals.blocked_s = thread->blocked_s;
    off_cpu_put(table, &totals);
}

struct table *report_threads(struct document *document, const struct threads *threads)
{
    const struct column before[] = {
        {"tid", "tid", UNIT_ID, "the kernel's thread id", .expendable = 2},
        {"name", "name", UNIT_TEXT, "the kernel's name for it", .traits = COLUMN_SHRINKS,
         .expendable = 1},
        {"in_team", "in team", UNIT_BOOLEAN, "whether it opened or joined a team",
         .traits = threads->outsiders ? 0 : COLUMN_DATA_ONLY, .expendable = 1},
        {"threads", "threads", UNIT_COUNT, "how many threads it stands for, one after another",
         .traits = threads->has_lanes ? 0 : COLUMN_DATA_ONLY},
        {"began_s", NULL, UNIT_SECONDS, "from the start of the run", .traits = COLUMN_DATA_ONLY},
        {"lifetime_s", "lifetime", UNIT_SECONDS, .description = "its states sum to this"},
    };
    static const struct column after[] = {
        {"samples", NULL, UNIT_COUNT, "taken while it was on a CPU", .traits = COLUMN_DATA_ONLY},
        {"sampled_s", NULL, UNIT_SECONDS, "the CPU time that they stand for",
         .traits = COLUMN_DATA_ONLY},
    };
    struct table *table = document_add_table(document, "threads", NULL);
    thread_add_columns(table, threads, "Thread");
    table_add_columns(table, before, COUNT_OF(before));
    states_add_columns(table, 0);
    off_cpu_add_columns(table, COLUMN_DATA_ONLY, 0);
    table_add_columns(table, after, COUNT_OF(after));
    VECTOR_EACH (thread, &threads->rows) {
        table_add_row(table);
        thread_put(table, thread);
        table_put_count(table, thread->row->tid);
        table_put_text(table, thread->row->name);
        table_put_number(table, thread->row->in_team);
        table_put_number(table, (double)thread->row->earlier_threads + 1);
        table_put_number(table, thread->row->began_s);
        table_put_estimate(table, thread->lifetime_s, threads->estimated && !thread->from_outside);
        states_put(table, thread->measured ? &thread->account : NULL);
        put_off_cpu(table, thread);
        table_put_number(table, thread->tally.samples);
        table_put_number(table, thread->tally.sampled_s);
    }
    if (threads->has_lanes)
        table_note(table, "Threads that played one role in turn share a row, which has their sums "
                          "and the last one's tid. The briefest rows are only in CSV and JSON.");
    if (threads->outsiders)
        table_note(table, "A thread outside the teams is at work even while it sleeps, so the "
                          "states' totals and the histograms leave it out.");
    return table;
}

struct table *report_scheduling(struct document *document, const struct threads *threads)
{
    struct table *table = document_add_table(document, "scheduling", NULL);
    thread_add_columns(table, threads, "Thread");
    off_cpu_add_columns(table, 0, 0);
    VECTOR_EACH (thread, &threads->rows) {
        table_add_row(table);
        thread_put(table, thread);
        put_off_cpu(table, thread);
    }
    return table;
}

struct table *report_states(struct document *document, const struct threads *threads)
{
    const struct account *account = &threads->in_teams;
    static const struct column columns[] = {
        {"state", "State", .description = "what the threads were doing"},
        {"time_s", "time", UNIT_SECONDS, .description = "of all team threads together"},
        {"share", "%", UNIT_SHARE, .description = "of their whole time"},
    };
    struct table *table = document_add_table(document, "states", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    off_cpu_add_columns(table, 0, 1);
    struct account_totals whole = account_totals_of(account);
    for (int state = 0; state < STATE_COUNT; state++) {
        struct account_totals totals = account_totals_in(account, state);
        if (!(totals.time_s > 0))
            continue;
        table_add_row(table)->minor = totals.time_s < NOTABLE * whole.time_s;
        table_put_text(table, thread_states[state].name);
        table_put_estimate(table, totals.time_s, threads->estimated);
        table_put_number(table, account_share(&whole, totals.time_s));
        off_cpu_put(table, &totals);
    }
    return table;
}

const char *histograms_explanation(struct pool *pool, const struct histograms *histograms)
{
    if (!histograms->differ)
        return NULL;
    return pool_format(pool,
                       "On average %.2f threads had work but only %.2f were on a CPU. The others "
                       "were preempted, which is the machine's doing and not the program's.",
                       histograms->concurrency.mean, histograms->cpu_usage.mean);
}

struct table *report_histograms(struct document *document, const struct histograms *histograms)
{
    static const struct column columns[] = {
        {"threads", "Working", UNIT_COUNT,
         .description = "the number of threads in the work state"},
        {"band", "band", UNIT_TEXT, .description = "how that compares with the target"},
        {"cpu_usage_s", "CPU usage", UNIT_SECONDS,
         .description = "elapsed time with that many on a CPU"},
        {"cpu_usage_bar", "", UNIT_SHARE, .traits = COLUMN_BAR, .expendable = 1},
        {"concurrency_s", "concurrency", UNIT_SECONDS,
         .description = "elapsed time with that many on a CPU or preempted"},
        {"concurrency_bar", "", UNIT_SHARE, .traits = COLUMN_BAR, .expendable = 1},
    };
    struct table *table = document_add_table(document, "histograms", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t threads = 0; threads < histograms->cpu_usage.time_s.count; threads++) {
        double usage_s = histograms->cpu_usage.time_s.items[threads];
        double concurrency_s = histograms->concurrency.time_s.items[threads];
        table_add_row(table)->minor = histograms->cpu_usage.time_s.count > 9 &&
                                      fmax(usage_s, concurrency_s) < 0.005 * histograms->elapsed_s;
        table_put_count(table, (int64_t)threads);
        table_put_text(table, band_names[band_of(histograms->bands, threads)]);
        table_put_number(table, usage_s);
        table_put_number(table, histograms_share(histograms, usage_s));
        table_put_number(table, concurrency_s);
        table_put_number(table, histograms_share(histograms, concurrency_s));
    }
    if (table->rows.count)
        table_note(table, "Mean CPU usage %.2f, mean concurrency %.2f, of a target of %s.",
                   histograms->cpu_usage.mean, histograms->concurrency.mean,
                   NUMBER_TEXT(histograms->bands.target));
    if (histograms->differ)
        table_note(table, "%s", histograms_explanation(table->pool, histograms));
    return table;
}

struct table *report_events(struct document *document, const struct event_totals *totals,
                            const char *key, const char *title)
{
    struct table *table = document_add_table(document, "events", NULL);
    table_add_column(table, (struct column){key, title, .description = "where they were counted",
                                            .traits = COLUMN_SHRINKS});
    VECTOR_EACH (name, &totals->names)
        table_add_column(table,
                         (struct column){pool_format(table->pool, "counts.%s", *name), *name,
                                         UNIT_COUNT, .description = "occurrences of this event"});
    table_add_column(table, (struct column){"instructions_per_cycle", "IPC", UNIT_NUMBER,
                                            "instructions per cycle, with spinning",
                                            "instructions ÷ cycles", .traits = COLUMN_IF_ANY});
    VECTOR_EACH (row, &totals->rows) {
        table_add_row(table);
        table_put_text(table, row->label);
        for (size_t event = 0; event < totals->names.count; event++)
            table_put_estimate(table, row->counts[event], totals->estimated);
        table_put_number(table, row->instructions_per_cycle);
    }
    return table;
}
