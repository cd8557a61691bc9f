// `ompscope summary`
#include "report/summary.h"
#include "cli/console.h"
#include "cli/ledger_view.h"

static struct error *run(struct invocation *call)
{
    SCOPED(view_deinit) struct view view = {0};
    struct ledger_options options;
    TRY(ledger_view_open(&view, call, &options));
    SCOPED(summary_deinit) struct summary summary;
    summary_init(&summary, view.filter, options.bands);
    if (!options.for_reading || option_given(call, "table") || option_given(call, "explain")) {
        report_summary(&view.document, &summary);
        return view_print(call, &view.document);
    }
    struct output out = console_output(stdout);
    summary_write_text(&summary, &out, call->operand_count ? NULL : view.path);
    return NULL;
}

const struct command summary_command = {
    .name = "summary",
    .topic = TOPIC_TIME,
    .leads = true,
    .purpose = "show the run on one screen",
    .operands = "[PROFILE]",
    .description =
        "Useful work is the share of all thread time that was spent computing. A region's "
        "gain is the most wall time that perfect balance and a free runtime could save.\n\n"
        "CPU usage is how many threads were working on a CPU, on average; spinning does not count. "
        "Concurrency also counts those that had work and waited for a CPU. Beside each is the "
        "share of the run in each band, from idle through poor, ok and ideal to over the "
        "target.\n\n" PROFILE_HELP,
    .examples = "ompscope summary\n"
                "ompscope summary heat.ompscope --from 2 --to 5",
    .operands_most = 1,
    .groups = {&bands_group, &filter_group, &format_group},
    .run = run,
};
