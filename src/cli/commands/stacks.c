// `ompscope stacks`
#include "report/call_tree/stacks.h"
#include "cli/code_view.h"
#include "report/call_tree/common.h"

enum { MOST_RANDOM = 100000 };

static struct error *run(struct invocation *call)
{
    struct cutoff cutoff = {.limit = 10};
    int random = 0, seed = 1;
    TRY(cutoff_read(call, "limit", &cutoff));
    TRY(option_integer(call, "random", 1, MOST_RANDOM, &random));
    TRY(option_integer(call, "seed", 0, INT32_MAX, &seed));
    TRY(random ? options_refuse(call, "limit|threshold|all",
                                "does not go with --random, which says how many to draw")
               : options_refuse(call, "seed", "needs --random"));
    SCOPED(view_deinit) struct view view = {0};
    TRY(view_open(&view, call, 0, PROFILE_BASIC, FRAMES_USER));
    SCOPED(code_view_deinit) struct code_view code = {0};
    TRY(code_view_init_ungrouped(&code, call, &view));
    struct stacks_options options = {.limit = cutoff.limit,
                                     .threshold = cutoff.threshold,
                                     .random = random,
                                     .seed = (uint64_t)seed,
                                     .fold_recursion = option_given(call, "fold-recursion")};
    code_headline(&view.document, code.weights, view.filter);
    report_stacks(&view.document, code.weights, view.filter, &options);
    return view_print(call, &view.document);
}

const struct command stacks_command = {
    .name = "stacks",
    .topic = TOPIC_CODE,
    .purpose = "list whole stacks with their source lines: the heaviest, or random ones",
    .operands = "[PROFILE]",
    .description =
        "A stack says why the time was spent. Random stacks suit a program whose time is spread "
        "thin: what shows in three of ten takes about 30% of it, whichever functions it is "
        "split among. Frames that repeat, as in recursion, are listed once with their "
        "number.\n\n" PROFILE_HELP,
    .examples = "ompscope stacks\n"
                "ompscope stacks --random 10 --state work\n"
                "ompscope stacks --by lock-blame",
    .operands_most = 1,
    .options =
        (const struct option_spec[]){
            {"limit", "N", "show this many of the heaviest (default: 10)", 'n'},
            {"threshold", "PERCENT", "leave out lighter stacks", 0},
            ALL_OPTION,
            {"random", "N", "draw this many, each with a chance that follows its weight", 0},
            {"seed", "N", "another number draws other stacks (default: 1)", 0},
            FOLD_OPTION,
            {0},
        },
    .groups = {&measure_group, &filter_group, &format_group},
    .run = run,
};
