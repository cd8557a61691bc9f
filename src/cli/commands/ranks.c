// `ompscope ranks`
#include "analysis/summary.h"
#include "cli/ledger_view.h"
#include "report/audit.h"
#include "report/ledger/columns.h"
#include "report/ledger/tables.h"

static void fill(struct document *document, const struct filter *filter,
                 const struct ledger_options *options)
{
    SCOPED(summary_deinit) struct summary summary;
    summary_init(&summary, filter, options->bands);
    SCOPED(calls_deinit) struct calls calls;
    calls_init(&calls, &summary.query, CALLS_MPI);

    ledger_headline(document, &summary.query);
    table_cut(report_ranks(document, &summary.query, &summary.timing), options->limit);
    report_rank_spread(document, &summary.timing);
    report_pop(document, filter->profile, &summary.timing);
    table_cut(report_mpi_calls(document, &calls), options->limit);
    report_problems(document, &summary.audit);
}

static struct error *run(struct invocation *call)
{
    return ledger_view_run(call, CALLS_MPI, fill);
}

const struct command ranks_command = {
    .name = "ranks",
    .topic = TOPIC_TIME,
    .purpose = "compare MPI ranks, and list their MPI calls",
    .operands = "[PROFILE]",
    .description =
        "Ranks that finish their work early wait in MPI for the others, so the slowest is the one "
        "that spends most time outside MPI. Efficiency is the share of thread time that was useful "
        "work; the rest was lost to serial code, inside regions, or to MPI. POP's efficiencies "
        "say the same as factors. With --group, only the "
        "time in MPI calls is grouped.\n\n" PROFILE_HELP,
    .examples = "mpirun -n 4 ompscope record -o job.ompscope -- ./app\n"
                "ompscope ranks job.ompscope",
    .operands_most = 1,
    .groups = {&grouping_group, &rows_group, &filter_group, &format_group},
    .run = run,
};
