// `ompscope loops`
#include "report/loops.h"
#include "cli/code_view.h"
#include "cli/console.h"
#include "cli/view.h"
#include "report/ledger/columns.h"

enum { DEFAULT_LIMIT = 10 };

static struct error *run(struct invocation *call)
{
    bool for_reading = wants_text(call);
    struct cutoff cutoff = {.limit = DEFAULT_LIMIT};
    TRY(cutoff_read(call, "limit", &cutoff));
    SCOPED(view_deinit) struct view view = {0};
    TRY(view_open(&view, call, 0, PROFILE_BASIC, FRAMES_USER));
    SCOPED(query_deinit) struct query query;
    query_init(&query, view.filter);
    SCOPED(hot_loops_deinit) struct hot_loops loops;
    hot_loops_init(&loops, &query);
    struct loop_choice choice = {&loops, cutoff_most_rows(cutoff), for_reading && cutoff.limit};

    ledger_headline(&view.document, &query);
    report_loops(&view.document, choice);
    if (!for_reading || option_given(call, "table")) {
        report_loop_accesses(&view.document, view.profile, choice);
        report_roofs(&view.document, &query);
        return view_print(call, &view.document);
    }
    // A verdict is a paragraph, which a table cannot hold.
    TRY(view_print(call, &view.document));
    struct output out = console_output(stdout);
    loops_write_verdicts(view.profile, choice, &out);
    SCOPED(document_deinit) struct document roofs = {0};
    if (!report_roofs(&roofs, &query)->rows.count)
        return NULL;
    fputc('\n', stdout);
    return view_print(call, &roofs);
}

const struct command loops_command = {
    .name = "loops",
    .topic = TOPIC_CODE,
    .purpose = "list the hot loops, with their rates and accesses, and what limits each",
    .operands = "[PROFILE]",
    .description =
        "The figures come from each loop's machine code and from the registers of its samples, so "
        "they need no hardware counters. An iteration is one of the source's loop, however it was "
        "unrolled or vectorised. Rates are those of the whole team, and are held against roofs "
        "that `record` measured after the program had ended. A filter narrows the times, but not "
        "the rates.\n\n" PROFILE_HELP "\n\nThe tables are loops, accesses and roofs.",
    .examples = "ompscope loops\n"
                "ompscope loops --region heat.c:88 --table accesses",
    .operands_most = 1,
    .options =
        (const struct option_spec[]){
            {"limit", "N", "show at most this many loops (default in text: 10)", 'n'},
            ALL_OPTION,
            {0},
        },
    .groups = {&filter_group, &format_group},
    .run = run,
};
