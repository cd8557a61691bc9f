// `ompscope audit`
#include "report/audit.h"

#include "cli/ledger_view.h"
#include "report/ledger/columns.h"

static struct error *run(struct invocation *call)
{
    SCOPED(view_deinit) struct view view = {0};
    struct ledger_options options;
    TRY(ledger_view_open(&view, call, &options));
    SCOPED(summary_deinit) struct summary summary;
    summary_init(&summary, view.filter, options.bands);
    const char *name = option_text(call, "function");
    SCOPED(function_choice_deinit) struct function_choice function = {0};
    if (name)
        TRY(as_usage_error(
            call,
            function_choice_init(&function, query_weights_by(&summary.query, MEASURE_CPU), name)));
    SCOPED(comparison_deinit) struct comparison comparison;
    comparison_init(&comparison, &summary.query, &summary.threads, name ? &function : NULL);

    struct document *document = &view.document;
    ledger_headline(document, &summary.query);
    if (name) {
        table_cut(report_comparison(document, &summary, &comparison, name), options.limit);
    } else {
        table_cut(report_sampling(document, &summary), options.limit);
        table_cut(report_placement(document, &summary), options.limit);
        report_machine(document, &summary);
    }
    report_problems(document, &summary.audit);
    report_verdict(document, &summary.audit, &comparison);
    return view_print(call, document);
}

const struct command audit_command = {
    .name = "audit",
    .topic = TOPIC_TIME,
    .purpose = "say how far the profile can be trusted, and whether the machine is at fault",
    .operands = "[PROFILE]",
    .description =
        "Holds each thread's samples against the kernel's own clock, shows where the threads ran "
        "and what else ran there, and names the setting that mends each problem. The verdict says "
        "whether the threads' difference is real, within the noise, or the "
        "sampler's.\n\n" PROFILE_HELP,
    .examples = "ompscope audit\n"
                "ompscope audit --function stencil",
    .operands_most = 1,
    .options =
        (const struct option_spec[]){
            {"function", "FUNCTION", "compare the threads' time in this function and its callees",
             0},
            {0},
        },
    .groups = {&rows_group, &filter_group, &format_group},
    .run = run,
};
