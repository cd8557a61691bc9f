// `ompscope offload`
#include "report/offload.h"
#include "cli/code_view.h"
#include "cli/view.h"
#include "report/ledger/columns.h"

enum { DEFAULT_LIMIT = 20 };

static struct error *run(struct invocation *call)
{
    struct cutoff cutoff = {.limit = DEFAULT_LIMIT};
    TRY(cutoff_read(call, "limit", &cutoff));
    size_t limit = cutoff_most_rows(cutoff);
    SCOPED(view_deinit) struct view view = {0};
    TRY(view_open(&view, call, 0, PROFILE_BASIC, FRAMES_USER));
    SCOPED(query_deinit) struct query query;
    query_init(&query, view.filter);
    SCOPED(offload_deinit) struct offload offload;
    offload_init(&offload, &query);

    ledger_headline(&view.document, &query);
    table_cut(report_offload(&view.document, &offload), limit);
    bool shows_empty = !wants_text(call) || option_given(call, "table");
    if (shows_empty || device_transfers_of(&offload.account).count > 0)
        table_cut(report_offload_variables(&view.document, &offload), limit);
    if (shows_empty || offload.devices.count)
        table_cut(report_devices(&view.document, &query, &offload), limit);
    return view_print(call, &view.document);
}

const struct command offload_command = {
    .name = "offload",
    .topic = TOPIC_TIME,
    .purpose = "list the target constructs: launches, transfers, bytes and time",
    .operands = "[PROFILE]",
    .description =
        "Counts and bytes are exact, and sums over all threads and ranks. Times are the host's "
        "view: how long its threads waited for kernels, copies and allocations. The second table "
        "divides the copies by variable, and the third has each device's totals and peak "
        "memory.\n\n" PROFILE_HELP "\n\nThe tables are offload, variables and devices.",
    .examples = "ompscope offload\n"
                "ompscope offload --table variables --format csv",
    .operands_most = 1,
    .options =
        (const struct option_spec[]){
            {"limit", "N", "show at most this many rows of each table (default in text: 20)", 'n'},
            ALL_OPTION,
            {0},
        },
    .groups = {&filter_group, &format_group},
    .run = run,
};
