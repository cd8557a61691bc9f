// `ompscope locks`
#include "cli/ledger_view.h"
#include "report/ledger/columns.h"
#include "report/ledger/tables.h"

static void fill(struct document *document, const struct filter *filter,
                 const struct ledger_options *options)
{
    SCOPED(query_deinit) struct query query;
    query_init(&query, filter);
    SCOPED(calls_deinit) struct calls locks;
    calls_init(&locks, &query, CALLS_LOCKS);
    ledger_headline(document, &query);
    table_cut(report_locks(document, &locks), options->limit);
    report_lock_holders(document, locks.rows.items, LESSER(locks.rows.count, options->limit));
}

static struct error *run(struct invocation *call)
{
    return ledger_view_run(call, CALLS_LOCKS, fill);
}

const struct command locks_command = {
    .name = "locks",
    .topic = TOPIC_TIME,
    .purpose = "list the waits for locks, and who held them meanwhile",
    .operands = "[PROFILE]",
    .description =
        "Each row is a place that takes a critical section, an OpenMP lock or an ordered turn, "
        "that waits through pthreads or C++, or that spins in a loop of its own. Waiting counts "
        "whether it spins or sleeps. Hold time overlaps "
        "the holder's work and is never added to it.\n\n"
        "The second table moves the waiting to its cause: where the holder took the lock, and what "
        "it was running. With --group, only the time spent waiting for locks is "
        "grouped.\n\n" PROFILE_HELP,
    .examples = "ompscope locks\n"
                "ompscope locks --group region,thread",
    .operands_most = 1,
    .groups = {&grouping_group, &rows_group, &filter_group, &format_group},
    .run = run,
};
