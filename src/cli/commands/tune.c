// `ompscope tune`
#include "analysis/scaling/search.h"
#include "base/monotonic.h"
#include "cli/console.h"
#include "cli/rebuild.h"
#include "cli/view.h"
#include "host/command_line.h"
#include "report/scaling.h"

#include <math.h>

enum { DEFAULT_BUDGET_S = 120, DEFAULT_BUILD_BUDGET_S = 600 };
// For a guess at the budget needed. The spare trials stand for the baseline and the confirmation.
enum { RUNS_A_TRIAL = 4, SPARE_TRIALS = 4 };

static struct error *plan_from(const struct profile *profile, struct tuning_scope scope,
                               struct tuning_plan *plan)
{
    SCOPED(filter_release) struct filter *filter = NULL;
    TRY(filter_create(profile, NULL, &filter));
    SCOPED(summary_deinit) struct summary summary;
    summary_init(&summary, filter, (struct bands){0});
    tuning_plan_init(plan, &summary, scope);
    return NULL;
}

// The commands and settings that give the winner, each on a line that can be copied.
static void write_steps(FILE *file, const struct tuning *tuning)
{
    if (tuning->patch) {
        SCOPED(free_pointer)
        char *path = command_line_from_words((char *const[]){(char *)tuning->patch, NULL});
        fprintf(file, "    patch -p1 < %s\n", path);
    }
    if (tuning->patch || *tuning->flags)
        fprintf(file, "    %s\n", tuning->build);
    if (*tuning->environment)
        fprintf(file, "    %s\n", tuning->environment);
}

// Edits that there was no time to confirm are kept too, under a name that says so.
static struct error *save_winner(struct rebuild *rebuild, struct tuning *tuning)
{
    const struct measured_gain *gain = &tuning->gain;
    if (tuning->refutation || (!gain->is_real && !rerun_is_over(rebuild->rerun)))
        return NULL;
    const char *stem = pool_format(rebuild->pool, "%s/%s", rebuild->rerun->folder,
                                   gain->is_real ? "fix" : "unconfirmed");
    for (size_t at = 0; at < tuning->winner.count; at++)
        if (tuning->winner.parts[at]->file)
            tuning->patch = pool_format(rebuild->pool, "%s.patch", stem);
    if (tuning->patch)
        TRY(rebuild_write_patch(rebuild, &tuning->winner, tuning->patch));
    const char *path = pool_format(rebuild->pool, "%s.txt", stem);
    FILE *file;
    TRY(console_open(path, rebuild->profile->readers, &file));
    if (gain->is_real)
        fprintf(file, "%s instead of %s, a gain of %s (95%% interval: %s to %s), with\n\n",
                SECONDS_TEXT(gain->candidate_s), SECONDS_TEXT(gain->baseline_s),
                SHARE_TEXT(gain->share), SHARE_TEXT(gain->least_share),
                SHARE_TEXT(gain->most_share));
    write_steps(file, tuning);
    if (tuning->is_unchecked)
        fprintf(file, "\n%s\n", TUNING_UNCHECKED);
    return console_close(path, file);
}

static struct error *save_report(struct rerun *rerun, const struct profile *profile,
                                 const struct tuning *tuning)
{
    SCOPED(document_deinit) struct document document = {0};
    report_tuning(&document, tuning, false);
    const char *path = pool_format(&document.pool, "%s/tune.json", rerun->folder);
    struct output out = {.format = FORMAT_JSON};
    TRY(console_open(path, profile->readers, &out.file));
    document_write(&document, &out);
    return console_close(path, out.file);
}

static struct error *print(struct invocation *call, const struct tuning *tuning)
{
    bool for_reading =
        option_choice(call, "format", FORMAT_TEXT) == FORMAT_TEXT && !option_given(call, "table");
    SCOPED(document_deinit) struct document document = {0};
    report_tuning(&document, tuning, for_reading);
    TRY(view_print(call, &document));
    if (for_reading && tuning->gain.is_real) {
        putchar('\n');
        write_steps(stdout, tuning);
    }
    return NULL;
}

static struct trial_run run_with_settings(void *context, const struct choice *choice,
                                          double limit_s)
{
    struct rerun *rerun = context;
    struct variation variation = {.environment = choice_environment(&rerun->call->pool, choice)};
    return (struct trial_run){.elapsed_s = rerun_timed(rerun, variation, limit_s)};
}

static bool is_unchecked(const struct rebuild *rebuild)
{
    return !rebuild->check_command && !output_check_has_numbers(&rebuild->check);
}

// `rebuild` is zeroed without --build.
static struct error *tune(struct rerun *rerun, struct rebuild *rebuild, double deadline_s,
                          double budget_s)
{
    struct invocation *call = rerun->call;
    SCOPED(profile_release)
    struct profile *profile = rerun_recorded(rerun, (struct variation){0}, "baseline");
    if (!profile)
        return NULL;
    struct trial_runner runner = {run_with_settings, rerun, profile->runs.items[0].elapsed_s, NULL};
    struct tuning_scope scope = {0};
    if (rebuild->command) {
        TRY(rebuild_take_baseline(rebuild, profile, &scope));
        runner = (struct trial_runner){rebuild_run, rebuild, runner.run_s, rebuild_time_needed};
        if (is_unchecked(rebuild))
            console_message("the program prints no number to compare, so any result will pass; "
                            "give --check");
    }
    SCOPED(tuning_plan_deinit) struct tuning_plan plan = {0};
    TRY(plan_from(profile, scope, &plan));
    if (!plan.candidates.count)
        return error_format("no OpenMP region was seen, so there is nothing to tune; was the "
                            "program built with -fopenmp?");
    SCOPED(vector_deinit) struct tuning tuning;
    search_candidates(runner, &plan, deadline_s - monotonic_seconds(), &call->pool, &tuning);
    if (tuning.untried && !tuning.refutation && !rerun_is_over(rerun)) {
        double trial_s = RUNS_A_TRIAL * runner.run_s + rebuild->partial_build_s;
        console_message("a run takes %s; to try everything, give a smaller input or --budget %.0f",
                        SECONDS_TEXT(runner.run_s),
                        ceil(budget_s + (double)(tuning.untried + SPARE_TRIALS) * trial_s));
    }
    if (rebuild->command) {
        tuning.build = rebuild_command(rebuild, tuning.flags);
        tuning.is_unchecked = is_unchecked(rebuild);
    }
    if (rebuild->command && tuning.winner.count)
        TRY(save_winner(rebuild, &tuning));
    TRY(save_report(rerun, profile, &tuning));
    return print(call, &tuning);
}

static struct error *run(struct invocation *call)
{
    bool builds = option_given(call, "build");
    double budget_s = builds ? DEFAULT_BUILD_BUDGET_S : DEFAULT_BUDGET_S;
    TRY(option_seconds(call, "budget", &budget_s));
    if (!(budget_s > 0))
        return usage_error(call, "--budget must be above 0");
    TRY(view_check_format(call));
    TRY(rebuild_check_options(call));
    SCOPED(rerun_deinit) struct rerun rerun = {0};
    TRY(rerun_init(&rerun, call));
    console_message(
        "this will %srun `%s` many times%s, for up to about %s; Ctrl-C keeps what is done",
        builds ? "build and " : "", rerun_command(&rerun),
        builds ? " in a copy of this folder" : "", SECONDS_TEXT(budget_s));
    double deadline_s = monotonic_seconds() + budget_s;
    SCOPED(rebuild_deinit) struct rebuild rebuild = {0};
    struct error *error = builds ? rebuild_init(&rebuild, &rerun) : NULL;
    if (!error)
        TRY(tune(&rerun, &rebuild, deadline_s, budget_s));
    else if (!rerun_is_over(&rerun))
        return error;
    error_destroy(error); // It only follows from what ended the series.
    return rerun_conclude(&rerun);
}

const struct command tune_command = {
    .name = "tune",
    .topic = TOPIC_ADVICE,
    .purpose = "find and prove the settings, flags and edits that speed it up",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .description =
        "Records one run, and tries what its findings suggest first: the thread count, "
        "OMP_PROC_BIND, OMP_PLACES, OMP_WAIT_POLICY, OMP_SCHEDULE if a loop has schedule(runtime), "
        "and malloc's thresholds if page faults are a finding. The best settings are then run "
        "against the baseline in fresh pairs, without the profiler, and printed only if the gain's "
        "95% interval excludes zero.\n\n"
        "With --build it also tries compiler flags and edits of the hot directives, in a copy of "
        "the current folder, and checks each run's result. Proved edits go to FOLDER/fix.patch, "
        "for `patch -p1`. Nothing else is written to the current folder.\n\n"
        "The program runs many times, so it must be safe to repeat. A trial that takes over three "
        "times the baseline's time is ended. Without --build, a failing run stops the search.",
    .examples = "ompscope tune -- ./heat 2000\n"
                "ompscope tune --budget 10min --input mesh.txt -- ./solver\n"
                "ompscope tune --build 'make CFLAGS=\"-O2 -g -fopenmp {flags}\"' -- ./heat",
    .runs_program = true,
    .options =
        (const struct option_spec[]){
            {"budget", "TIME",
             "about how long all the runs may take (default: 120s; with --build, 10min)", 0},
            {0},
        },
    .groups = {&rebuild_group, &rerun_group, &format_group},
    .run = run,
};
