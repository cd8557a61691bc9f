// `ompscope top`
#include "report/call_tree/top.h"
#include "cli/code_view.h"
#include "report/call_tree/common.h"

static struct error *run(struct invocation *call)
{
    struct cutoff cutoff = {.limit = 20, .threshold = 0.005};
    TRY(cutoff_read(call, "limit", &cutoff));
    SCOPED(view_deinit) struct view view = {0};
    TRY(view_open(&view, call, 0, PROFILE_BASIC, FRAMES_USER));
    SCOPED(code_view_deinit) struct code_view code = {0};
    TRY(code_view_init(&code, call, &view));
    struct top_options options = {.grouping = code.grouping,
                                  .by_total = option_choice(call, "sort", 0) == 1,
                                  .limit = cutoff.limit,
                                  .threshold = cutoff.threshold,
                                  .breakdown = wants_text(call)};
    code_headline(&view.document, code.weights, view.filter);
    report_top(&view.document, code.weights, &options);
    return view_print(call, &view.document);
}

const struct command top_command = {
    .name = "top",
    .topic = TOPIC_CODE,
    .purpose = "list the code that took the most time, or caused the most waiting",
    .operands = "[PROFILE]",
    .description =
        "Self is the time in a function's own code, with its parallel regions and tasks on all "
        "threads. Total adds what it calls, and counts recursion once. Each share has its 95% "
        "margin beside it, in percentage points.\n\n"
        "Names in brackets are not code. Time in the OpenMP runtime goes by the thread's state, "
        "such as [OpenMP imbalance]. [kernel] is system calls and page faults, and [unsampled] is "
        "time that the kernel counted and no sample explains.\n\n" PROFILE_HELP,
    .examples = "ompscope top\n"
                "ompscope top --by line --region relax\n"
                "ompscope top --clock wall --sort total\n"
                "ompscope top --by idle-blame",
    .operands_most = 1,
    .options =
        (const struct option_spec[]){
            {"sort", "self|total", "the order of the rows (default: self)", 0},
            {"limit", "N", "show at most this many rows (default: 20)", 'n'},
            {"threshold", "PERCENT", "leave out rows with a smaller total (default: 0.5)", 0},
            ALL_OPTION,
            {0},
        },
    .groups = {&measure_group, &filter_group, &format_group},
    .run = run,
};
