#include "analysis/scaling/search.h"

#include "base/monotonic.h"

#include <math.h>

enum { BASELINE_RUNS = 3, TRIAL_RUNS = 2, LEAST_PAIRS = 4, MOST_PAIRS = 12 };
// A setting is kept if it takes at most this share of the best time so far.
static const double CLEARLY_FASTER = 0.97;
// A trial is ended once it has taken this many times the baseline's time, and a second more.
static const double LONGEST_TRIAL = 3;

struct choice {
    const struct setting *by_group[SETTING_GROUP_COUNT]; // NULL where nothing is set.
};

struct tuning_search {
    struct trial_runner runner;
    bool is_over; // The runner can make no more runs.
    struct pool *pool;
    struct tuning *tuning;
    struct choice best;
    double baseline_s, best_s, deadline_s;
};

const char *environment_line(struct pool *pool, const char *const *environment)
{
    const char *line = "";
    for (; environment && *environment; environment++)
        line = pool_format(pool, "%s%s%s", line, *line ? " " : "", *environment);
    return line;
}

static const char *const *environment_of(struct pool *pool, const struct choice *choice)
{
    const char **all =
        pool_zeroed(pool, SETTING_GROUP_COUNT * SETTING_VARIABLES_MOST + 1, sizeof *all);
    size_t count = 0;
    for (int group = 0; group < SETTING_GROUP_COUNT; group++)
        for (int at = 0; choice->by_group[group] && at < SETTING_VARIABLES_MOST; at++)
            if (choice->by_group[group]->variables[at])
                all[count++] = choice->by_group[group]->variables[at];
    return all;
}

static double run_with(struct tuning_search *search, const struct choice *choice, double limit_s)
{
    double elapsed_s =
        search->runner.run(search->runner.context, environment_of(search->pool, choice), limit_s);
    search->is_over |= isnan(elapsed_s);
    return elapsed_s;
}

// Whether so many runs fit, and leave time to confirm a winner.
static bool can_afford(const struct tuning_search *search, int runs)
{
    double needed_s = runs * search->best_s + LEAST_PAIRS * (search->baseline_s + search->best_s);
    return !search->is_over && monotonic_seconds() + needed_s <= search->deadline_s;
}

static void time_baseline(struct tuning_search *search)
{
    struct trial trial = {.environment = "", .reason = "", .elapsed_s = NAN};
    while (trial.runs < BASELINE_RUNS && can_afford(search, 1 + TRIAL_RUNS)) {
        double elapsed_s = run_with(search, &(struct choice){0}, INFINITY);
        if (isnan(elapsed_s))
            break;
        trial.runs++;
        search->best_s = search->baseline_s = trial.elapsed_s = fmin(trial.elapsed_s, elapsed_s);
    }
    if (trial.runs)
        VECTOR_PUSH(&search->tuning->trials, trial);
}

// Tells whether it was tried.
static bool try_setting(struct tuning_search *search, const struct setting *setting)
{
    struct pool *pool = search->pool;
    struct choice alone = {0}, choice = search->best;
    alone.by_group[setting->group] = choice.by_group[setting->group] = setting;
    struct trial trial = {environment_line(pool, environment_of(pool, &alone)), setting->reason,
                          .elapsed_s = NAN};
    // A clear loser gets no second run.
    while (trial.runs < TRIAL_RUNS && !(trial.elapsed_s > 1.5 * search->best_s) &&
           can_afford(search, 1)) {
        double elapsed_s = run_with(search, &choice, LONGEST_TRIAL * search->baseline_s + 1);
        if (isnan(elapsed_s))
            break;
        trial.runs++;
        trial.elapsed_s = fmin(trial.elapsed_s, elapsed_s);
    }
    if (!trial.runs)
        return false;
    trial.kept = trial.elapsed_s < CLEARLY_FASTER * search->best_s;
    trial.elapsed_s = isinf(trial.elapsed_s) ? NAN : trial.elapsed_s;
    trial.change = trial.elapsed_s / search->baseline_s - 1;
    if (trial.kept) {
        search->best = choice;
        search->best_s = trial.elapsed_s;
        search->tuning->winner = environment_line(pool, environment_of(pool, &choice));
    }
    VECTOR_PUSH(&search->tuning->trials, trial);
    return true;
}

// The number of pairs is fixed beforehand: stopping at a good result would make noise look real.
static void confirm(struct tuning_search *search)
{
    double fitting =
        (search->deadline_s - monotonic_seconds()) / (search->baseline_s + search->best_s);
    size_t wanted = (size_t)fmin(fmax(fitting, LEAST_PAIRS), MOST_PAIRS), count = 0;
    struct run_pair pairs[MOST_PAIRS];
    for (; count < wanted && (count < LEAST_PAIRS || monotonic_seconds() < search->deadline_s);
         count++) {
        struct run_pair *pair = &pairs[count];
        for (size_t turn = count; turn < count + 2; turn++) {
            if (turn % 2)
                pair->candidate_s = run_with(search, &search->best, INFINITY);
            else
                pair->baseline_s = run_with(search, &(struct choice){0}, INFINITY);
        }
        if (search->is_over)
            break;
    }
    search->tuning->gain = measured_gain_of(pairs, count);
}

void search_settings(struct trial_runner runner, const struct tuning_plan *plan, double run_s,
                     double budget_s, struct pool *pool, struct tuning *ret)
{
    *ret = (struct tuning){.winner = "", .untried = plan->settings.count};
    struct tuning_search search = {.runner = runner,
                                   .pool = pool,
                                   .tuning = ret,
                                   .baseline_s = run_s,
                                   .best_s = run_s,
                                   .deadline_s = monotonic_seconds() + budget_s};
    if (plan->settings.count)
        time_baseline(&search);
    VECTOR_EACH (setting, &plan->settings)
        if (ret->trials.count)
            ret->untried -= try_setting(&search, setting);
    if (*ret->winner)
        confirm(&search);
}
