// `ompscope threads`
#include "analysis/summary.h"
#include "cli/ledger_view.h"
#include "report/ledger/columns.h"
#include "report/ledger/tables.h"

static void fill(struct document *document, const struct filter *filter,
                 const struct ledger_options *options)
{
    SCOPED(summary_deinit) struct summary summary;
    summary_init(&summary, filter, options->bands);
    const struct threads *threads = &summary.threads;
    SCOPED(event_totals_deinit) struct event_totals events;
    event_totals_by_thread(&events, &summary.query, threads);

    ledger_headline(document, &summary.query);
    table_cut(report_threads(document, threads), options->limit);
    table_cut(report_scheduling(document, threads), options->limit);
    table_cut(report_events(document, &events, "thread", "Thread"), options->limit);
    report_states(document, threads);
    report_histograms(document, &summary.histograms);
}

static struct error *run(struct invocation *call)
{
    return ledger_view_run(call, CALLS_ANY, fill);
}

const struct command threads_command = {
    .name = "threads",
    .topic = TOPIC_TIME,
    .purpose = "show each thread's states and CPU time, and how many worked at once",
    .operands = "[PROFILE]",
    .description =
        "A thread is in one state at a time, so its states sum to its lifetime. Independently, the "
        "kernel has it on a CPU, preempted or blocked. A wait on a CPU is spin, and a blocked wait "
        "is sleep. Machine wait is waiting for a thread that was itself waiting for a CPU.\n\n"
        "The histograms split elapsed time by the number of threads at work: those on a CPU for "
        "CPU usage, and also the preempted ones for concurrency.\n\n" PROFILE_HELP,
    .examples = "ompscope threads\n"
                "ompscope threads --group thread,region,state\n"
                "ompscope threads --table histograms --target 16",
    .operands_most = 1,
    .groups = {&grouping_group, &bands_group, &rows_group, &filter_group, &format_group},
    .run = run,
};
