#include "cli/rebuild.h"

#include "analysis/scaling/editor.h"
#include "base/monotonic.h"
#include "base/source_file.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/console.h"
#include "report/text.h"

#include <errno.h>
#include <math.h>

// The trees that are kept beside the baseline's. Any other is built again if it is needed.
enum { TREES_MOST = 3 };
static const double DEFAULT_TOLERANCE = 1e-6;
static const char FLAGS_MARK[] = "{flags}";

const struct option_group rebuild_group = {
    "Rebuilding",
    (const struct option_spec[]){
        {"build", "COMMAND",
         "also try edits, built by this shell command in a copy of the current folder; {flags} in "
         "it stands for extra compiler flags",
         0},
        {"check", "COMMAND",
         "judge each run by this command's exit status; it gets the run's output as its input "
         "(default: compare the output with the baseline's)",
         0},
        {"tolerance", "SHARE",
         "how far a real number in the output may differ, relatively (default: 1e-6)", 0},
        {"absolute-tolerance", "NUMBER",
         "how far it may differ in any case, as a residual near zero does (default: 0)", 0},
        {0},
    }};

struct error *rebuild_check_options(struct invocation *call)
{
    if (!option_given(call, "build"))
        return options_refuse(call, "check|tolerance|absolute-tolerance", "needs --build");
    if (option_given(call, "check"))
        return options_refuse(call, "tolerance|absolute-tolerance", "does not go with --check");
    TRY(option_number(call, "absolute-tolerance", 0, INFINITY, &(double){0}));
    return option_number(call, "tolerance", 0, 1, &(double){0});
}

const char *rebuild_command(const struct rebuild *rebuild, const char *flags)
{
    const char *command = "", *rest = rebuild->command;
    for (const char *mark; (mark = strstr(rest, FLAGS_MARK)); rest = mark + strlen(FLAGS_MARK))
        command = pool_format(rebuild->pool, "%s%.*s%s", command, (int)(mark - rest), rest, flags);
    return pool_format(rebuild->pool, "%s%s", command, rest);
}

// Takes over the error, and ends the series with it unless that has ended already.
static struct trial_run end_series(struct rebuild *rebuild, struct error *error)
{
    if (rerun_is_over(rebuild->rerun))
        error_destroy(error);
    else
        rebuild->rerun->failure = error;
    return (struct trial_run){.elapsed_s = NAN};
}

static struct trial_run rejected(struct rebuild *rebuild, enum trial_outcome why,
                                 const char *detail)
{
    if (rerun_is_over(rebuild->rerun))
        return (struct trial_run){.elapsed_s = NAN};
    detail = text_printable(rebuild->pool, detail);
    if (!isatty(STDERR_FILENO))
        console_message("rejected: %s", detail);
    return (struct trial_run){NAN, why, detail};
}

// Building.

// The log's first line that speaks of an error, or else its last, with paths as the user has them.
static const char *log_excerpt(struct rebuild *rebuild, const char *log)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    char *rest = pool_string(&pool, source_file_read(&pool, log, NULL));
    const char *found = "it printed nothing";
    for (const char *line; !strcasestr(found, "error:") && (line = strsep(&rest, "\n"));)
        found = *line ? line : found;
    const char *relative = path_below(found, rebuild->scratch.copy);
    return pool_format(rebuild->pool, "%.200s", relative ? relative : found);
}

// Builds the tree in use. Gives NULL, or a clause on why it failed.
static const char *build(struct rebuild *rebuild, const struct choice *choice)
{
    struct pool *pool = rebuild->pool;
    const char *title = pool_format(pool, "build %zu, %s", ++rebuild->builds,
                                    choice->count ? choice_title(pool, choice) : "the baseline");
    const char *name = pool_format(pool, "build-%zu.txt", rebuild->builds),
               *log = pool_format(pool, "%s/%s", rebuild->rerun->folder, name);
    const char *const command[] = {"sh", "-c", rebuild_command(rebuild, choice_flags(pool, choice)),
                                   NULL};
    if (!isatty(STDERR_FILENO))
        console_message("%s", title);
    int status =
        rerun_step(rebuild->rerun, pool_format(pool, "%.60s", title), command, "/dev/null", log);
    if (status && !rerun_is_over(rebuild->rerun))
        return pool_format(pool, "the build failed (%s): %s", name, log_excerpt(rebuild, log));
    unlink(log);
    return status ? "the build was ended" : NULL;
}

// Replaces the file, and so needs no right to write to it.
static struct error *write_text(const char *path, const char *text)
{
    unlink(path);
    SCOPED(close_file) FILE *file = fopen(path, "wbxe");
    if (!file || fputs(text, file) < 0 || fflush(file) != 0)
        return error_from_errno(errno, "cannot write %s", path);
    return NULL;
}

// Whether the part is the choice's first edit of its file.
static bool starts_file(const struct choice *choice, size_t part)
{
    for (size_t at = 0; at < part; at++)
        if (choice->parts[at]->file == choice->parts[part]->file)
            return false;
    return choice->parts[part]->file;
}

static struct error *enter_copy(const struct rebuild *rebuild)
{
    const char *copy = rebuild->scratch.copy;
    return chdir(copy) == 0 ? NULL : error_from_errno(errno, "cannot enter %s", copy);
}

// Makefiles seldom depend on their flags, and often not on headers.
static bool needs_whole_build(const struct choice *choice)
{
    for (size_t at = 0; at < choice->count; at++) {
        const struct tuning_candidate *part = choice->parts[at];
        if (part->flags || (part->file && !path_is_compiled(part->file->path)))
            return true;
    }
    return false;
}

static struct error *prepare_tree(struct rebuild *rebuild, const struct choice *choice)
{
    TRY(scratch_copy(&rebuild->scratch, rebuild->unused, rebuild->scratch.work));
    TRY(enter_copy(rebuild));
    SCOPED(pool_deinit) struct pool pool = {0};
    for (size_t at = 0; at < choice->count; at++) {
        const struct file_row *file = choice->parts[at]->file;
        if (starts_file(choice, at))
            TRY(write_text(file->path, edits_apply(choice, file, &pool)));
    }
    if (needs_whole_build(choice))
        scratch_touch_sources(&rebuild->scratch);
    return NULL;
}

static bool is_same_program(struct rebuild *rebuild)
{
    VECTOR_EACH (module, &rebuild->profile->modules) {
        const char *name = path_below(module->path, rebuild->scratch.work);
        if (!name)
            continue;
        const char *const command[] = {"cmp", "-s", module->path,
                                       pool_format(rebuild->pool, "%s/%s", rebuild->unused, name),
                                       NULL};
        if (rerun_step(rebuild->rerun, "comparing", command, "/dev/null", "/dev/null") != 0)
            return false;
    }
    return true;
}

// Keeping built trees.

static const char *key_of(struct pool *pool, const struct choice *choice)
{
    const char *key = "";
    for (size_t at = 0; at < choice->count; at++)
        if (candidate_needs_build(choice->parts[at]))
            key = pool_format(pool, "%s%p ", key, (const void *)choice->parts[at]);
    return key;
}

static struct error *move_tree(const char *from, const char *to)
{
    return rename(from, to) == 0 ? NULL : error_from_errno(errno, "cannot move %s", from);
}

static struct error *put_tree_aside(struct rebuild *rebuild)
{
    const char *path = rebuild->in_use;
    rebuild->in_use = NULL;
    return path ? move_tree(rebuild->scratch.work, path) : NULL;
}

static struct error *use_tree(struct rebuild *rebuild, struct built_tree *tree)
{
    tree->last_use = ++rebuild->uses;
    TRY(put_tree_aside(rebuild));
    TRY(move_tree(tree->path, rebuild->scratch.work));
    rebuild->in_use = tree->path;
    return enter_copy(rebuild);
}

// Keeps the tree that was just built, if need be in place of the one that was used longest ago.
static void keep_tree(struct rebuild *rebuild, const char *key)
{
    struct built_tree *slot = NULL;
    VECTOR_EACH (tree, &rebuild->trees)
        if (*tree->key && (!slot || tree->last_use < slot->last_use))
            slot = tree;
    if (slot && rebuild->trees.count > TREES_MOST)
        folder_remove(slot->path);
    else
        slot = VECTOR_ADD(&rebuild->trees);
    rebuild->in_use = pool_format(rebuild->pool, "%s/%zu", rebuild->scratch.root, rebuild->builds);
    *slot = (struct built_tree){key, rebuild->in_use, ++rebuild->uses};
}

// NULL if it must be built.
static struct built_tree *tree_of(struct rebuild *rebuild, const struct choice *choice)
{
    const char *key = key_of(rebuild->pool, choice);
    VECTOR_EACH (tree, &rebuild->trees)
        if (strcmp(tree->key, key) == 0)
            return tree;
    return NULL;
}

static double *build_time_of(struct rebuild *rebuild, const struct choice *choice)
{
    return needs_whole_build(choice) ? &rebuild->whole_build_s : &rebuild->partial_build_s;
}

double rebuild_time_needed(void *context, const struct choice *choice)
{
    return tree_of(context, choice) ? 0 : *build_time_of(context, choice);
}

// Puts the choice's tree in use. The result's time is 0 if it can be run.
static struct trial_run switch_to(struct rebuild *rebuild, const struct choice *choice)
{
    struct built_tree *tree = tree_of(rebuild, choice);
    if (tree) {
        struct error *error = use_tree(rebuild, tree);
        return error ? end_series(rebuild, error) : (struct trial_run){0};
    }
    double began_s = monotonic_seconds();
    struct error *error = put_tree_aside(rebuild);
    if (error || (error = prepare_tree(rebuild, choice)))
        return end_series(rebuild, error);
    const char *failure = build(rebuild, choice);
    if (!failure && !is_same_program(rebuild)) {
        *build_time_of(rebuild, choice) = monotonic_seconds() - began_s;
        keep_tree(rebuild, key_of(rebuild->pool, choice));
        return (struct trial_run){0};
    }
    folder_remove(rebuild->scratch.work);
    return failure ? rejected(rebuild, OUTCOME_NO_BUILD, failure)
                   : rejected(rebuild, OUTCOME_SAME_PROGRAM,
                              "the build gave the baseline's program, byte for byte");
}

// Checking results.

// Gives NULL, or a clause on why --check refuses the last run.
static const char *run_check(struct rebuild *rebuild)
{
    const char *log = pool_format(rebuild->pool, "%s/check.txt", rebuild->rerun->folder);
    const char *const command[] = {"sh", "-c", rebuild->check_command, NULL};
    int status =
        rerun_step(rebuild->rerun, "checking", command, rebuild->rerun->runner.log_path, log);
    return status ? pool_format(rebuild->pool, "--check exited with status %d: %s", status,
                                log_excerpt(rebuild, log))
                  : NULL;
}

static struct error *accept_baseline_run(struct rebuild *rebuild)
{
    if (rebuild->check_command) {
        const char *refusal = run_check(rebuild);
        return refusal ? error_format("the unchanged program must pass, but %s", refusal) : NULL;
    }
    SCOPED(pool_deinit) struct pool pool = {0};
    const char *output = source_file_read(&pool, rebuild->rerun->runner.log_path, NULL);
    if (!output || !output_check_learn(&rebuild->check, output))
        return error_format("the program's output cannot be compared, since %s; give --check",
                            output ? "its number of lines varies" : "it is huge or no text");
    return NULL;
}

static struct trial_run run_baseline(struct rebuild *rebuild)
{
    struct trial_run run = switch_to(rebuild, &(struct choice){0});
    if (isnan(run.elapsed_s))
        return run;
    run.elapsed_s = rerun_timed(rebuild->rerun, (struct variation){0}, INFINITY);
    struct error *error = isnan(run.elapsed_s) ? NULL : accept_baseline_run(rebuild);
    return error ? end_series(rebuild, error) : run;
}

// Gives NULL, or a clause on how the last run's output differs.
static const char *compare_output(struct rebuild *rebuild, const struct choice *choice)
{
    const char *prefix = "OMP_NUM_THREADS=";
    long threads = 0;
    for (const char *const *entry = choice_environment(rebuild->pool, choice); *entry; entry++)
        if (text_starts_with(*entry, prefix))
            threads = strtol(*entry + strlen(prefix), NULL, 10);
    SCOPED(pool_deinit) struct pool pool = {0};
    const char *output = source_file_read(&pool, rebuild->rerun->runner.log_path, NULL);
    if (!output)
        return "the output is huge or no text";
    if (!output_check_difference(&rebuild->check, output, threads, &pool))
        return NULL;
    // The baseline's output may have changed too by now, as a date does.
    run_baseline(rebuild);
    return output_check_difference(&rebuild->check, output, threads, rebuild->pool);
}

struct trial_run rebuild_run(void *context, const struct choice *choice, double limit_s)
{
    struct rebuild *rebuild = context;
    if (rerun_is_over(rebuild->rerun))
        return (struct trial_run){.elapsed_s = NAN};
    if (!choice->count)
        return run_baseline(rebuild);
    struct trial_run run = switch_to(rebuild, choice);
    if (isnan(run.elapsed_s))
        return run;
    int status = 0;
    run.elapsed_s =
        rerun_timed(rebuild->rerun,
                    (struct variation){.environment = choice_environment(rebuild->pool, choice),
                                       .title = choice_title(rebuild->pool, choice),
                                       .exit_status = &status},
                    limit_s);
    if (!isfinite(run.elapsed_s))
        return run;
    if (status)
        return rejected(rebuild, OUTCOME_FAILS,
                        pool_format(rebuild->pool, "the program exited with status %d", status));
    const char *difference =
        rebuild->check_command ? run_check(rebuild) : compare_output(rebuild, choice);
    return difference ? rejected(rebuild, OUTCOME_DIFFERS, difference) : run;
}

// The baseline.

static const char *absolute(struct pool *pool, const char *path)
{
    SCOPED(free_pointer) char *folder = get_current_dir_name();
    return *path == '/' || !folder ? path : pool_format(pool, "%s/%s", folder, path);
}

struct error *rebuild_init(struct rebuild *rebuild, struct rerun *rerun)
{
    struct invocation *call = rerun->call;
    struct pool *pool = &call->pool;
    *rebuild = (struct rebuild){.rerun = rerun,
                                .pool = pool,
                                .command = option_text(call, "build"),
                                .check_command = option_text(call, "check"),
                                .check.tolerance = DEFAULT_TOLERANCE};
    TRY(option_number(call, "tolerance", 0, 1, &rebuild->check.tolerance));
    TRY(option_number(call, "absolute-tolerance", 0, INFINITY, &rebuild->check.absolute_tolerance));
    rerun->folder = absolute(pool, rerun->folder);
    rerun->runner.input_path = absolute(pool, rerun->runner.input_path);
    rerun->runner.log_path = absolute(pool, rerun->runner.log_path);
    TRY(scratch_init(&rebuild->scratch, rerun, rebuild->command));
    // What was copied may be stale, or built with other flags.
    scratch_touch_sources(&rebuild->scratch);
    double began_s = monotonic_seconds();
    const char *failure = build(rebuild, &(struct choice){0});
    if (failure)
        return error_format("in a copy of this folder, with nothing from the folders around it, %s",
                            failure);
    rebuild->whole_build_s = rebuild->partial_build_s = monotonic_seconds() - began_s;
    keep_tree(rebuild, "");
    rebuild->unused = pool_format(pool, "%s/unused", rebuild->scratch.root);
    return scratch_copy(&rebuild->scratch, rebuild->scratch.work, rebuild->unused);
}

void rebuild_deinit(struct rebuild *rebuild)
{
    scratch_deinit(&rebuild->scratch);
    output_check_deinit(&rebuild->check);
    vector_deinit(&rebuild->trees);
}

// The file's path from the user's folder, with no link or `..` in it; NULL if it lies elsewhere.
static const char *name_in_patch(struct rebuild *rebuild, const struct file_row *file)
{
    const char *in_tree = path_below(file->path, rebuild->scratch.work);
    if (!in_tree)
        return NULL;
    // The tree in use may be gone, and its links lead to where it was.
    SCOPED(free_pointer) char *path = realpath(pool_format(rebuild->pool, "/%s", in_tree), NULL);
    return path ? pool_string(rebuild->pool, path_below(path, rebuild->scratch.origin)) : NULL;
}

// A generated file is not, since a patch for it would not last.
static bool is_editable(struct rebuild *rebuild, const struct file_row *file)
{
    const char *name = name_in_patch(rebuild, file);
    SCOPED(free_pointer) char *real = realpath(file->path, NULL);
    if (!name || strpbrk(name, "\t\n") || !file->text || file->changed || !real ||
        !path_below(real, rebuild->scratch.copy) ||
        strcmp(path_file_name(real), path_file_name(file->path)) != 0)
        return false;
    SCOPED(pool_deinit) struct pool pool = {0};
    const char *original =
        source_file_read(&pool, pool_format(&pool, "%s/%s", rebuild->scratch.origin, name), NULL);
    return original && strcmp(original, file->text) == 0;
}

struct error *rebuild_take_baseline(struct rebuild *rebuild, const struct profile *profile,
                                    struct tuning_scope *ret)
{
    const struct scratch_folder *scratch = &rebuild->scratch;
    rebuild->profile = profile;
    bool runs_copy = false, has_source = false;
    VECTOR_EACH (module, &profile->modules)
        runs_copy |= path_below(module->path, scratch->work) != NULL;
    if (!runs_copy)
        return error_format("the run used no program or library from the copy that --build made; "
                            "name the program by a relative path, such as ./app");
    bool *editable = pool_zeroed(rebuild->pool, profile->files.count + 1, sizeof *editable);
    const char *from_origin = NULL;
    VECTOR_EACH (file, &profile->files) {
        editable[file - profile->files.items] = is_editable(rebuild, file);
        has_source |= editable[file - profile->files.items];
        from_origin = path_below(file->path, scratch->origin) ? file->path : from_origin;
    }
    if (from_origin && !has_source)
        return error_format("the program was compiled from %s and not from its copy; --build must "
                            "compile it anew, by relative paths",
                            from_origin);
    if (!has_source)
        console_message("no edit can be tried, since the program has no source lines in this "
                        "folder; build it with -g");
    *ret = (struct tuning_scope){strstr(rebuild->command, FLAGS_MARK) != NULL, editable};
    return accept_baseline_run(rebuild);
}

struct error *rebuild_write_patch(struct rebuild *rebuild, const struct choice *choice,
                                  const char *path)
{
    struct pool *pool = rebuild->pool;
    const char *root = rebuild->scratch.root, *old = pool_format(pool, "%s/old", root),
               *new = pool_format(pool, "%s/new", root), *log = pool_format(pool, "%s/diff", root);
    const char *patch = "";
    for (size_t at = 0; at < choice->count; at++) {
        if (!starts_file(choice, at))
            continue;
        const struct file_row *file = choice->parts[at]->file;
        const char *name = name_in_patch(rebuild, file);
        if (!name)
            return error_format("%s has gone from this folder", path_file_name(file->path));
        TRY(write_text(old, file->text));
        TRY(write_text(new, edits_apply(choice, file, pool)));
        // The tab tells `patch` where a name with blanks ends.
        const char *const command[] = {"diff",
                                       "-au",
                                       pool_format(pool, "--label=a/%s\t", name),
                                       pool_format(pool, "--label=b/%s\t", name),
                                       old,
                                       new,
                                       NULL};
        rerun_step(rebuild->rerun, "writing the patch", command, "/dev/null", log);
        const char *hunks = source_file_read(pool, log, NULL);
        if (!hunks || !text_starts_with(hunks, "--- "))
            return error_format("diff failed for %s: %s", name, log_excerpt(rebuild, log));
        patch = pool_format(pool, "%s%s", patch, hunks);
    }
    FILE *stream;
    TRY(console_open(path, rebuild->profile->readers, &stream));
    fputs(patch, stream);
    return console_close(path, stream);
}
