// `ompscope diff`
#include "report/code/diff.h"
#include "cli/code_view.h"

static struct error *check_growth(const struct diff *diff, double most_percent)
{
    double share = change_share(&diff->run.rows.items[0]);
    if (!(100 * share > most_percent))
        return NULL;
    fflush(stdout);
    return error_format("elapsed time grew by %.2f%%, which is above the limit of %g%%",
                        100 * share, most_percent);
}

static struct error *open_side(struct invocation *call, enum diff_side side, struct view *view,
                               struct code_view *code)
{
    struct error *error = view_open(view, call, side, PROFILE_BASIC, FRAMES_USER);
    if (!error)
        error = code_view_init_whole_stacks(code, call, view, CODE_BY_FUNCTION);
    // An option may suit only one of the two.
    return view->profile ? error_add_context(error, "%s", view->path) : error;
}

static struct error *run(struct invocation *call)
{
    struct cutoff cutoff = {.limit = 10, .threshold = 0.005};
    double most_percent = INFINITY;
    TRY(cutoff_read(call, "limit", &cutoff));
    TRY(option_number(call, "fail-above", 0, 1e9, &most_percent));
    SCOPED(view_deinit) struct view old = {0}, new = {0};
    SCOPED(code_view_deinit) struct code_view old_code = {0}, new_code = {0};
    TRY(open_side(call, DIFF_OLD, &old, &old_code));
    TRY(open_side(call, DIFF_NEW, &new, &new_code));
    SCOPED(diff_deinit) struct diff diff;
    diff_init(&diff, (const struct filter *[]){old.filter, new.filter},
              (const struct weights *[]){&old_code.weights, &new_code.weights});
    report_diff(&new.document, &diff, cutoff.limit, cutoff.threshold);
    TRY(view_print(call, &new.document));
    return check_growth(&diff, most_percent);
}

const struct command diff_command = {
    .name = "diff",
    .topic = TOPIC_CODE,
    .purpose = "compare two profiles by region, state and function",
    .operands = "OLD NEW",
    .description =
        "Regions and functions are matched by name, so the program may have been edited and "
        "rebuilt in between. A change within its margin is called noise. Differences in thread "
        "count, machine and OpenMP settings are pointed out.\n\n"
        "The tables are run, regions, states and functions.",
    .examples = "ompscope diff before.ompscope after.ompscope\n"
                "ompscope diff main.ompscope branch.ompscope --fail-above 5",
    .operands_least = 2,
    .operands_most = 2,
    .options =
        (const struct option_spec[]){
            {"fail-above", "PERCENT", "exit with 1 if elapsed time grew by more than this", 0},
            {"limit", "N", "show at most this many rows a table (default: 10)", 'n'},
            {"threshold", "PERCENT", "leave out rows that are smaller in both (default: 0.5)", 0},
            ALL_OPTION,
            {0},
        },
    .groups = {&measure_group, &filter_group, &format_group},
    .run = run,
};
