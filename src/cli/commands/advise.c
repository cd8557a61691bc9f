// `ompscope advise`
#include "cli/console.h"
#include "cli/series.h"
#include "report/advice.h"
#include "report/ledger/columns.h"

#include <string.h>

// It is `format_group` with one more format.
static const struct option_group findings_format_group = {
    "Output",
    (const struct option_spec[]){
        {"format", OUTPUT_FORMATS "|gcc",
         "text to read (the default), every column for scripts, or warnings for editors", 0},
        {"table", "NAME", "print only this table; CSV holds one, by default the first", 0},
        {"explain", NULL, "say what each column means and how it is worked out", 0},
        {0},
    },
};

static bool wants_diagnostics(const struct invocation *call)
{
    const char *format = option_text(call, "format");
    return format && strcmp(format, "gcc") == 0;
}

static struct error *print(struct invocation *call, struct document *document,
                           const struct findings *findings)
{
    if (!wants_diagnostics(call))
        return print_with_findings(call, document, findings, true);
    findings_write_diagnostics(findings, stdout);
    return console_close(NULL, stdout);
}

static struct error *advise_on_series(struct invocation *call, const struct job_list *list)
{
    VECTOR_EACH (given, &call->options) {
        const struct option_spec *spec = findings_format_group.options;
        while (spec->name && spec != given->spec)
            spec++;
        if (!spec->name)
            return usage_error(call, "--%s needs one profile; name one, such as %s",
                               given->spec->name, view_job_path(&call->pool, list->jobs.items));
    }
    SCOPED(scaling_runs_deinit) struct scaling_runs runs = {0};
    TRY(series_read(list, &runs));
    SCOPED(scaling_deinit) struct scaling scaling;
    scaling_init(&scaling, &runs);
    // Runs at one thread count are no series, and the findings of any one would pass for all.
    if (scaling.program.points.count < 2)
        return as_usage_error(call, job_list_check_single(list));
    VECTOR_EACH (caution, &scaling.cautions)
        console_message("%s", *caution);
    SCOPED(document_deinit) struct document document = {0};
    return print(call, &document, &scaling.findings);
}

static struct error *run(struct invocation *call)
{
    if (wants_diagnostics(call))
        TRY(options_refuse(call, "table|explain|threads|balance|parallelize",
                           "does not go with --format gcc, which has only the findings"));
    SCOPED(job_list_deinit) struct job_list list = {0};
    TRY(view_list_operands(call, 0, &list));
    if (list.jobs.count > 1)
        return advise_on_series(call, &list);
    SCOPED(vector_deinit) struct thread_counts counts = {0};
    TRY(thread_counts_read(call, &counts));
    SCOPED(view_deinit) struct view view = {0};
    TRY(view_open_job(&view, call, &list, list.jobs.items, PROFILE_BASIC, FRAMES_USER));
    SCOPED(summary_deinit) struct summary summary;
    summary_init(&summary, view.filter, (struct bands){0});
    SCOPED(what_if_deinit) struct what_if what_if = {0};
    struct what_if_question question = {counts.rows.items, counts.rows.count,
                                        option_text(call, "balance"),
                                        option_text(call, "parallelize")};
    TRY(as_usage_error(call, what_if_init(&what_if, &summary, &question)));
    SCOPED(findings_deinit) struct findings findings;
    findings_init(&findings, &summary);
    ledger_headline(&view.document, &summary.query);
    report_what_if(&view.document, &what_if);
    return print(call, &view.document, &findings);
}

const struct command advise_command = {
    .name = "advise",
    .topic = TOPIC_ADVICE,
    .purpose = "say what to change, where, and how much time that should save",
    .operands = "[PROFILE]",
    .description =
        "Gives every finding that should save 3% of the run or more, best first, with its "
        "source line, evidence and remedy. Then comes the least time that the run could take on "
        "more threads: an upper bound on speed-up, as it is or after a "
        "change.\n\n" PROFILE_HELP
        " Runs at several thread counts, as `scale` writes them, also give work inflation.\n\n"
        "The tables are findings and what_if.",
    .examples = "ompscope advise\n"
                "ompscope advise --threads 16,128 --balance heat.c:88 --parallelize read_mesh",
    .operands_most = 1,
    .options =
        (const struct option_spec[]){
            {"threads", "LIST", "what if it ran on these counts, such as 8,16,128", 't'},
            {"balance", "REGION", "what if these regions were balanced; named as for --region", 0},
            {"parallelize", "FUNCTION", "what if this serial function were parallel", 0},
            {0},
        },
    .groups = {&filter_group, &findings_format_group},
    .run = run,
};
