// `ompscope callers`
#include "report/call_tree/callers.h"
#include "cli/code_view.h"
#include "report/call_tree/common.h"

static struct error *run(struct invocation *call)
{
    struct cutoff cutoff = {.limit = 12, .threshold = 0.01};
    TRY(cutoff_read(call, "depth", &cutoff));
    SCOPED(view_deinit) struct view view = {0};
    TRY(view_open(&view, call, 1, PROFILE_BASIC, FRAMES_USER));
    SCOPED(code_view_deinit) struct code_view code = {0};
    SCOPED(function_choice_deinit) struct function_choice choice = {0};
    TRY(code_view_init_for(&code, call, &view, call->operands[0], &choice));
    struct relatives_options options = {.callees = option_given(call, "callees"),
                                        .fold_recursion = option_given(call, "fold-recursion"),
                                        .depth = cutoff.limit,
                                        .threshold = cutoff.threshold};
    code_headline(&view.document, code.weights, view.filter);
    report_callers(&view.document, code.weights, &choice, &options);
    return view_print(call, &view.document);
}

const struct command callers_command = {
    .name = "callers",
    .topic = TOPIC_CODE,
    .purpose = "show who calls a function, or what it calls, as a tree",
    .operands = "FUNCTION [PROFILE]",
    .description =
        "Splits a function's total among the paths that lead to it, with the line of each call. "
        "A worker thread's stack goes on under the code that opened its region.\n\n"
        "FUNCTION is a name as `top` shows it, also one in brackets such as '[kernel]'. The part "
        "before :: may be left out, and NAME@FILE:LINE picks one of several.\n\n" PROFILE_HELP,
    .examples = "ompscope callers stencil\n"
                "ompscope callers main --callees --fold-recursion\n"
                "ompscope callers '[OpenMP lock]'",
    .operands_least = 1,
    .operands_most = 2,
    .options =
        (const struct option_spec[]){
            {"callees", NULL, "go down to what it calls", 0},
            FOLD_OPTION,
            {"depth", "N", "show at most this many levels (default: 12)", 0},
            {"threshold", "PERCENT", "leave out branches with less of its total (default: 1)", 0},
            ALL_OPTION,
            {0},
        },
    .groups = {&measure_group, &filter_group, &format_group},
    .run = run,
};
