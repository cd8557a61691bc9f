// `ompscope sharing`
#include "report/sharing.h"
#include "cli/code_view.h"
#include "cli/view.h"
#include "report/ledger/columns.h"

enum { DEFAULT_LIMIT = 10, ACCESSES_FOR_EACH_OF_LIMIT = 2 };

static struct error *run(struct invocation *call)
{
    struct cutoff cutoff = {.limit = DEFAULT_LIMIT};
    TRY(cutoff_read(call, "limit", &cutoff));
    size_t limit = cutoff_most_rows(cutoff);
    SCOPED(view_deinit) struct view view = {0};
    TRY(view_open(&view, call, 0, PROFILE_BASIC, FRAMES_USER));
    SCOPED(query_deinit) struct query query;
    query_init(&query, view.filter);
    SCOPED(sharing_deinit) struct sharing sharing;
    sharing_init(&sharing, &query);

    ledger_headline(&view.document, &query);
    table_cut(report_sharing(&view.document, &sharing), limit);
    if (!wants_text(call) || option_given(call, "table")) {
        report_all_shared_accesses(&view.document, &sharing);
        return view_print(call, &view.document);
    }
    for (size_t at = 0; at < LESSER(sharing.rows.count, limit); at++) {
        struct table *accesses = report_shared_accesses(&view.document, &sharing.rows.items[at]);
        if (cutoff.limit)
            table_cut(accesses, ACCESSES_FOR_EACH_OF_LIMIT * limit);
    }
    return view_print(call, &view.document);
}

const struct command sharing_command = {
    .name = "sharing",
    .topic = TOPIC_CODE,
    .purpose = "list the cache lines that threads fight over, by variable, offset and thread",
    .operands = "[PROFILE]",
    .description =
        "The addresses come from the registers of threads that were sampled at the same instant, "
        "so they need no hardware counters. Sharing is false if each thread has its own bytes of "
        "the line, and true if threads use the same bytes. A filter narrows the times, but both "
        "sides of a fight are still shown.\n\n" PROFILE_HELP
        "\n\nThe tables are sharing and accesses.",
    .examples = "ompscope sharing\n"
                "ompscope sharing --region heat.c:88 --table accesses --format csv",
    .operands_most = 1,
    .options =
        (const struct option_spec[]){
            {"limit", "N",
             "show at most this many variables, and twice as many accesses of each (default in "
             "text: 10)",
             'n'},
            ALL_OPTION,
            {0},
        },
    .groups = {&filter_group, &format_group},
    .run = run,
};
