// `ompscope tune`
#include "analysis/scaling/search.h"
#include "base/monotonic.h"
#include "cli/console.h"
#include "cli/rerun.h"
#include "cli/view.h"
#include "report/scaling.h"

enum { DEFAULT_BUDGET_S = 120, USEFUL_RUNS = 30 };

static struct error *plan_from(const struct profile *profile, struct tuning_plan *plan)
{
    SCOPED(filter_release) struct filter *filter = NULL;
    TRY(filter_create(profile, NULL, &filter));
    SCOPED(summary_deinit) struct summary summary;
    summary_init(&summary, filter, (struct bands){0});
    tuning_plan_init(plan, &summary);
    return NULL;
}

static struct error *print(struct invocation *call, const struct tuning *tuning)
{
    bool for_reading =
        option_choice(call, "format", FORMAT_TEXT) == FORMAT_TEXT && !option_given(call, "table");
    SCOPED(document_deinit) struct document document = {0};
    report_tuning(&document, tuning, for_reading);
    TRY(view_print(call, &document));
    // On a line of its own and never wrapped, so that it can be copied.
    if (for_reading && tuning->gain.is_real)
        printf("\n    %s\n", tuning->winner);
    return NULL;
}

static double run_trial(void *rerun, const char *const *environment, double limit_s)
{
    return rerun_timed(rerun, (struct variation){.environment = environment}, limit_s);
}

static struct error *run(struct invocation *call)
{
    double budget_s = DEFAULT_BUDGET_S;
    TRY(option_seconds(call, "budget", &budget_s));
    if (!(budget_s > 0))
        return usage_error(call, "--budget must be above 0");
    TRY(view_check_format(call));
    SCOPED(rerun_deinit) struct rerun rerun = {0};
    TRY(rerun_init(&rerun, call));
    console_message("this will run `%s` many times, for up to about %s; Ctrl-C keeps what is done",
                    rerun_command(&rerun), SECONDS_TEXT(budget_s));
    double deadline_s = monotonic_seconds() + budget_s;
    SCOPED(profile_release)
    struct profile *profile = rerun_recorded(&rerun, (struct variation){0}, "baseline");
    if (!profile)
        return rerun_conclude(&rerun);
    SCOPED(tuning_plan_deinit) struct tuning_plan plan = {0};
    TRY(plan_from(profile, &plan));
    if (!plan.settings.count)
        return error_format("no OpenMP region was seen, so there is nothing to tune; was the "
                            "program built with -fopenmp?");
    double run_s = profile->runs.items[0].elapsed_s;
    SCOPED(vector_deinit) struct tuning tuning;
    search_settings((struct trial_runner){run_trial, &rerun}, &plan, run_s,
                    deadline_s - monotonic_seconds(), &call->pool, &tuning);
    if (tuning.untried && !rerun_is_over(&rerun))
        console_message("a run takes %s; to try everything, give a smaller input or --budget %.0f",
                        SECONDS_TEXT(run_s), GREATER(USEFUL_RUNS * run_s, 2 * budget_s));
    TRY(print(call, &tuning));
    return rerun_conclude(&rerun);
}

const struct command tune_command = {
    .name = "tune",
    .topic = TOPIC_ADVICE,
    .purpose = "find the settings that make a program faster with no rebuild",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .description =
        "Records one run, and tries what its findings suggest first: the thread count, "
        "OMP_PROC_BIND, OMP_PLACES, OMP_WAIT_POLICY, OMP_SCHEDULE if a loop has schedule(runtime), "
        "and malloc's thresholds if page faults are a finding. The best settings are then run "
        "against the baseline in fresh pairs, without the profiler, and printed only if the gain's "
        "95% interval excludes zero.\n\n"
        "The program runs many times, so it must be safe to repeat. A trial that takes over three "
        "times the baseline's time is ended. A failing run stops the search.",
    .examples = "ompscope tune -- ./heat 2000\n"
                "ompscope tune --budget 10min --input mesh.txt -- ./solver",
    .runs_program = true,
    .options =
        (const struct option_spec[]){
            {"budget", "TIME", "about how long all the runs may take (default: 120s)", 0},
            {0},
        },
    .groups = {&rerun_group, &format_group},
    .run = run,
};
