// `ompscope ranks`
#include "analysis/summary.h"
#include "cli/ledger_view.h"
#include "report/audit.h"
#include "report/ledger/columns.h"
#include "report/ledger/tables.h"

static struct error *run(struct invocation *call)
{
    SCOPED(view_deinit) struct view view = {0};
    struct ledger_options options;
    TRY(ledger_view_open(&view, call, &options));
    if (options.order.count)
        return ledger_view_print_groups(&view, call, &options, CALLS_MPI);
    SCOPED(summary_deinit) struct summary summary;
    summary_init(&summary, view.filter, options.bands);
    SCOPED(calls_deinit) struct calls calls;
    calls_init(&calls, &summary.ledger, CALLS_MPI);

    struct document *document = &view.document;
    ledger_headline(document, &summary.ledger);
    table_cut(report_ranks(document, &summary.ledger, &summary.timing), options.limit);
    report_rank_spread(document, &summary.timing);
    table_cut(report_mpi_calls(document, &calls), options.limit);
    report_problems(document, &summary.audit);
    return view_print(call, document);
}

const struct command ranks_command = {
    .name = "ranks",
    .topic = TOPIC_TIME,
    .purpose = "compare MPI ranks, and list their MPI calls",
    .operands = "[PROFILE]",
    .description =
        "Ranks that finish their work early wait in MPI for the others, so the slowest is the one "
        "that spends most time outside MPI. Efficiency is the share of thread time that was useful "
        "work; the rest was lost to serial code, inside regions, or to MPI. With --group, only the "
        "time in MPI calls is grouped.\n\n" PROFILE_HELP,
    .examples = "mpirun -n 4 ompscope record -o job.ompscope -- ./app\n"
                "ompscope ranks job.ompscope",
    .operands_most = 1,
    .groups = {&grouping_group, &rows_group, &filter_group, &format_group},
    .run = run,
};
