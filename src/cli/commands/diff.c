// `ompscope diff`
#include "report/diff.h"
#include "base/text.h"
#include "cli/code_view.h"

#include <limits.h>
#include <string.h>

// The word that separates the old runs from the new.
#define VERSUS "vs"

struct side_profiles {
    struct job_list list;
    VECTOR(struct diff_run) runs; // One for each job of the list.
    struct diff_runs chosen;
    const char *left_out; // A sentence; may be NULL.
};

static void side_deinit(struct side_profiles *side)
{
    job_list_deinit(&side->list);
    VECTOR_EACH (run, &side->runs)
        diff_run_deinit(run);
    vector_deinit(&side->runs);
    vector_deinit(&side->chosen);
}

static bool share_a_folder(const char *a, const char *b)
{
    size_t length = (size_t)(path_file_name(a) - a);
    return length == (size_t)(path_file_name(b) - b) && strncmp(a, b, length) == 0;
}

// The number of operands that are in the first one's folder, if the rest are in one other; else 0.
static int split_by_folder(const struct invocation *call)
{
    int split = 0;
    for (int at = 1; at < call->operand_count; at++) {
        if (share_a_folder(call->operands[at - 1], call->operands[at]))
            continue;
        if (split)
            return 0;
        split = at;
    }
    return split;
}

// The number of operands that are files of the first job, if the rest are of one other; else 0.
static int split_by_job(const struct invocation *call, const struct job_list *list)
{
    if (list->jobs.count != 2)
        return 0;
    size_t count = list->jobs.items[0].members.count;
    bool in_order = list->jobs.items[1].position == count &&
                    count + list->jobs.items[1].members.count == (size_t)call->operand_count;
    return in_order ? (int)count : 0;
}

// Finds where the new runs begin among operands that a shell may have made from two patterns.
static struct error *find_split(struct invocation *call, int *ret)
{
    SCOPED(job_list_deinit) struct job_list list = {0};
    TRY(view_list_jobs(call->operands, call->operand_count, &list));
    const struct job *first = &list.jobs.items[0];
    if (list.jobs.count == 1 && !first->folder && first->members.count > 1)
        return usage_error(call, "these files are the ranks of one job, and diff needs two runs; "
                                 "to compare ranks, put '" VERSUS "' between them");
    *ret = call->operand_count == 2 ? 1 : split_by_job(call, &list);
    if (!*ret)
        *ret = split_by_folder(call);
    return *ret ? NULL : usage_error(call, "put '" VERSUS "' between the old runs and the new");
}

static struct error *list_sides(struct invocation *call, struct side_profiles *old,
                                struct side_profiles *new)
{
    int count = call->operand_count, old_count = 0;
    while (old_count < count && strcmp(call->operands[old_count], VERSUS) != 0)
        old_count++;
    int first_new = old_count + 1;
    if (old_count == count) {
        TRY(find_split(call, &old_count));
        first_new = old_count;
    }
    if (old_count == 0 || first_new == count)
        return usage_error(call, "name profiles both before and after '" VERSUS "'");
    TRY(view_list_jobs(call->operands, old_count, &old->list));
    return view_list_jobs(call->operands + first_new, count - first_new, &new->list);
}

static struct error *read_run(struct invocation *call, struct side_profiles *side,
                              const struct job *job)
{
    SCOPED(view_deinit) struct view view = {0};
    SCOPED(code_view_deinit) struct code_view code = {0};
    struct error *error = view_open_job(&view, call, &side->list, job, PROFILE_BASIC, FRAMES_USER);
    if (!error)
        error = code_view_init_whole_stacks(&code, call, &view, CODE_BY_FUNCTION);
    if (!error)
        diff_run_init(VECTOR_ADD(&side->runs), &code.query, code.weights);
    // An option may suit only some of the runs.
    return view.profile ? error_add_context(error, "%s", view.path) : error;
}

// A folder gathers runs over time, so it stands for its newest run and the repeats of that. Runs
// that the user named, or that `scale` made, are all meant, and it is an error if they do not fit.
static struct error *choose_run(struct invocation *call, struct side_profiles *side,
                                const struct job *job)
{
    const struct job *jobs = side->list.jobs.items;
    const struct diff_run *run = &side->runs.items[job - jobs];
    const struct job *reference = job->folder ? job_list_newest(&side->list, job->folder) : job;
    const struct setup_part *difference =
        diff_run_difference(&side->runs.items[reference - jobs], run);
    if (difference && difference->kind == SETUP_SIZE && !job_has_ranks(reference))
        return usage_error(call,
                           "the runs in %s have different %s; name those to compare, with '" VERSUS
                           "' between the old and the new",
                           job->folder, difference->subject);
    if (!diff_run_repeats(&side->runs.items[reference - jobs], run)) {
        side->left_out = pool_format(
            &call->pool, "Earlier runs in %s are left out: they and the newest have different %s.",
            job->folder, difference->subject);
        return NULL;
    }
    VECTOR_PUSH(&side->chosen, run);
    const struct diff_run *first = side->chosen.items[0];
    difference = diff_run_difference(first, run);
    if (!difference || difference->kind < SETUP_BUILD)
        return NULL;
    return usage_error(call, "%s and %s have different %s, but one side takes repeats of one run",
                       view_job_path(&call->pool, &jobs[first - side->runs.items]),
                       view_job_path(&call->pool, job), difference->subject);
}

static struct error *read_side(struct invocation *call, struct side_profiles *side)
{
    view_warn_of_files(&side->list);
    VECTOR_EACH (job, &side->list.jobs)
        TRY(read_run(call, side, job));
    VECTOR_EACH (job, &side->list.jobs)
        TRY(choose_run(call, side, job));
    return NULL;
}

static struct error *check_growth(const struct diff *diff, double most_percent)
{
    double share = change_share(&diff->run.rows.items[RUN_ELAPSED]);
    if (!(100 * share > most_percent))
        return NULL;
    fflush(stdout);
    return error_format("elapsed time grew by %.2f%%, which is above the limit of %g%%",
                        100 * share, most_percent);
}

static struct error *run(struct invocation *call)
{
    struct cutoff cutoff = {.limit = 10, .threshold = 0.005};
    double most_percent = INFINITY;
    TRY(cutoff_read(call, "limit", &cutoff));
    TRY(option_number(call, "fail-above", 0, 1e9, &most_percent));
    SCOPED(side_deinit) struct side_profiles old = {0}, new = {0};
    TRY(list_sides(call, &old, &new));
    TRY(read_side(call, &old));
    TRY(read_side(call, &new));
    SCOPED(diff_deinit) struct diff diff;
    diff_init(&diff, old.chosen, new.chosen);
    if (old.left_out)
        VECTOR_PUSH(&diff.cautions, old.left_out);
    if (new.left_out)
        VECTOR_PUSH(&diff.cautions, new.left_out);
    SCOPED(document_deinit) struct document document = {0};
    report_diff(&document, &diff, cutoff.limit, cutoff.threshold);
    TRY(view_print(call, &document));
    return check_growth(&diff, most_percent);
}

const struct command diff_command = {
    .name = "diff",
    .topic = TOPIC_CODE,
    .purpose = "compare old and new runs by region, state and function",
    .operands = "OLD NEW | OLD... " VERSUS " NEW...",
    .description =
        "Regions and functions are matched by name, so the program may have been edited and "
        "rebuilt in between. Differences in program, command, thread count, machine and OpenMP "
        "settings are pointed out.\n\n"
        "Each side is a profile, a folder of repeats as `record --repeat` writes it, or several "
        "profiles. With two runs or more on each side, the figures are means, and a change within "
        "its 95% margin is called noise. Without repeats there is no margin.\n\n"
        "The tables are run, regions, states and functions.",
    .examples = "ompscope diff before.ompscope after.ompscope\n"
                "ompscope record --repeat 5 -o after -- ./heat 2000\n"
                "ompscope diff before after --fail-above 5\n"
                "ompscope diff main-*.ompscope " VERSUS " branch-*.ompscope",
    .operands_least = 2,
    .operands_most = INT_MAX,
    .options =
        (const struct option_spec[]){
            {"fail-above", "PERCENT", "exit with 1 if mean elapsed time grew by more than this", 0},
            {"limit", "N", "show at most this many rows a table (default: 10)", 'n'},
            {"threshold", "PERCENT", "leave out rows that are smaller in both (default: 0.5)", 0},
            ALL_OPTION,
            {0},
        },
    .groups = {&measure_group, &filter_group, &format_group},
    .run = run,
};
