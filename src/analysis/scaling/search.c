#include "analysis/scaling/search.h"

#include "base/monotonic.h"

#include <math.h>
#include <string.h>

enum { BASELINE_RUNS = 3, TRIAL_PAIRS = 2, REMOVAL_PAIRS = 3, LEAST_PAIRS = 4, MOST_PAIRS = 12 };
// One choice beats another if it takes at most this share of its time.
static const double CLEARLY_FASTER = 0.97;
// A choice that takes this many times as long as the other gets no second chance.
static const double CLEARLY_SLOWER = 1.5;
// A trial is ended once it has taken this many times the baseline's time, and a second more.
static const double LONGEST_TRIAL = 3;

struct tuning_search {
    struct trial_runner runner;
    bool is_over; // The runner can make no more runs, or the best choice has failed.
    struct pool *pool;
    struct tuning *tuning;
    struct choice best;
    double baseline_s, best_s, deadline_s;
    double best_change; // Against the baseline.
    double reserved_s;  // What the candidates that are still to come will take.
};

static const char *joined(struct pool *pool, const char *list, const char *gap, const char *item)
{
    return item ? pool_format(pool, "%s%s%s", list, *list ? gap : "", item) : list;
}

const char *environment_line(struct pool *pool, const char *const *environment)
{
    const char *line = "";
    for (; environment && *environment; environment++)
        line = joined(pool, line, " ", *environment);
    return line;
}

const char *const *choice_environment(struct pool *pool, const struct choice *choice)
{
    const char **all = pool_zeroed(pool, choice->count * CANDIDATE_VARIABLES_MOST + 1, sizeof *all);
    size_t count = 0;
    for (size_t part = 0; part < choice->count; part++)
        for (int at = 0; at < CANDIDATE_VARIABLES_MOST; at++)
            if (choice->parts[part]->variables[at])
                all[count++] = choice->parts[part]->variables[at];
    return all;
}

const char *choice_flags(struct pool *pool, const struct choice *choice)
{
    const char *flags = "";
    for (size_t at = 0; at < choice->count; at++)
        flags = joined(pool, flags, " ", choice->parts[at]->flags);
    return flags;
}

const char *choice_title(struct pool *pool, const struct choice *choice)
{
    const char *title = "";
    for (size_t at = 0; at < choice->count; at++)
        title = joined(pool, title, " + ", choice->parts[at]->title);
    return title;
}

static bool exclude_each_other(const struct tuning_candidate *a, const struct tuning_candidate *b)
{
    for (size_t i = 0; a->file == b->file && i < a->edit_count; i++)
        for (size_t j = 0; j < b->edit_count; j++)
            if (a->edits[i].from < b->edits[j].to && b->edits[j].from < a->edits[i].to)
                return true;
    return strcmp(a->group, b->group) == 0;
}

// The choice without the candidate, and without whatever that excludes.
static struct choice choice_without(const struct choice *choice,
                                    const struct tuning_candidate *candidate)
{
    struct choice rest = {0};
    for (size_t at = 0; at < choice->count; at++)
        if (!exclude_each_other(choice->parts[at], candidate))
            rest.parts[rest.count++] = choice->parts[at];
    return rest;
}

static struct trial_run run_with(struct tuning_search *search, const struct choice *choice,
                                 double limit_s)
{
    struct trial_run run = search->runner.run(search->runner.context, choice, limit_s);
    // A choice that passed before and fails now has a race, and nothing can be built on it.
    if (run.rejection && choice == &search->best)
        search->tuning->refutation = run.detail;
    search->is_over |= (isnan(run.elapsed_s) && !run.rejection) || search->tuning->refutation;
    return run;
}

static double cost_of_trying(const struct tuning_search *search, struct choice choice, int pairs)
{
    const struct trial_runner *runner = &search->runner;
    return 2 * pairs * search->best_s +
           (runner->build_s ? runner->build_s(runner->context, &choice) : 0);
}

// Whether so much time leaves enough to test the parts kept so far, and to confirm them.
static bool can_afford(const struct tuning_search *search, double needed_s)
{
    needed_s += LEAST_PAIRS * (search->baseline_s + search->best_s);
    for (size_t at = 0; at < search->best.count; at++)
        needed_s += cost_of_trying(search, choice_without(&search->best, search->best.parts[at]),
                                   REMOVAL_PAIRS);
    return !search->is_over && monotonic_seconds() + needed_s <= search->deadline_s;
}

static void time_baseline(struct tuning_search *search)
{
    struct tuning_trial trial = {.environment = "", .elapsed_s = NAN};
    while (trial.runs < BASELINE_RUNS &&
           can_afford(search, (1 + 2 * TRIAL_PAIRS) * search->best_s)) {
        double elapsed_s = run_with(search, &(struct choice){0}, INFINITY).elapsed_s;
        if (isnan(elapsed_s))
            break;
        trial.runs++;
        search->best_s = search->baseline_s = trial.elapsed_s = fmin(trial.elapsed_s, elapsed_s);
    }
    if (trial.runs)
        VECTOR_PUSH(&search->tuning->trials, trial);
}

// Runs of a rival in turns with the best choice so far, so that a slow spell hits both. One of the
// two claims to be faster: a new candidate, or the best choice against itself less a part.
struct contest {
    const struct choice *rival;
    bool rival_claims;
    size_t least_pairs;

    int runs;                  // The rival's.
    double rival_s;            // Its fastest.
    struct trial_run last_run; // Its last.
    struct measured_gain gain; // Of the side that claims.
    bool is_proved;
};

// A claim holds if it wins each of the first pairs. If it only leads on average, and the budget has
// time to spare, more pairs must tell that lead from noise.
static void hold_contest(struct tuning_search *search, struct contest *contest)
{
    struct run_pair pairs[MOST_PAIRS];
    size_t count = 0, wins = 0;
    contest->rival_s = NAN;
    while (!search->is_over) {
        contest->last_run =
            run_with(search, contest->rival, LONGEST_TRIAL * search->baseline_s + 1);
        double rival_s = contest->last_run.elapsed_s;
        contest->runs += !isnan(rival_s);
        if (!isfinite(rival_s))
            return;
        contest->rival_s = fmin(contest->rival_s, rival_s);
        double best_s = run_with(search, &search->best, INFINITY).elapsed_s;
        struct run_pair pair = contest->rival_claims ? (struct run_pair){best_s, rival_s}
                                                     : (struct run_pair){rival_s, best_s};
        pairs[count++] = pair;
        wins += pair.candidate_s < CLEARLY_FASTER * pair.baseline_s;
        contest->gain = measured_gain_of(pairs, count);
        if (contest->gain.candidate_s > CLEARLY_SLOWER * contest->gain.baseline_s)
            return;
        if (count < contest->least_pairs)
            continue;
        bool leads = contest->gain.share > 1 - CLEARLY_FASTER;
        contest->is_proved = leads && (wins == count || contest->gain.is_real);
        bool is_open = leads || (count < LEAST_PAIRS && contest->gain.share > 0);
        // A longer confirmation is a better use of spare time.
        double confirming_s = LEAST_PAIRS * (search->baseline_s + search->best_s);
        if (contest->is_proved || !is_open || count == MOST_PAIRS ||
            !can_afford(search, 2 * search->best_s + search->reserved_s + confirming_s))
            return;
    }
}

// The best choice with the candidate, if there is room for it; else an empty one.
static struct choice best_with(const struct tuning_search *search,
                               const struct tuning_candidate *candidate)
{
    struct choice choice = choice_without(&search->best, candidate);
    if (choice.count == CHOICE_PARTS_MOST)
        return (struct choice){0};
    choice.parts[choice.count++] = candidate;
    return choice;
}

static void try_candidate(struct tuning_search *search, const struct tuning_candidate *candidate,
                          const struct tuning_candidate *end)
{
    struct choice choice = best_with(search, candidate);
    if (!choice.count || !can_afford(search, cost_of_trying(search, choice, TRIAL_PAIRS)))
        return;
    search->reserved_s = 0;
    for (const struct tuning_candidate *later = candidate + 1; later < end; later++)
        search->reserved_s += cost_of_trying(search, best_with(search, later), TRIAL_PAIRS);
    struct contest contest = {&choice, .rival_claims = true, .least_pairs = TRIAL_PAIRS};
    hold_contest(search, &contest);
    if (search->is_over)
        return;
    struct pool *pool = search->pool;
    struct trial_run last = contest.last_run;
    struct tuning_trial trial = {
        .candidate = candidate,
        .environment =
            environment_line(pool, choice_environment(pool, &(struct choice){{candidate}, 1})),
        .runs = contest.runs,
        .elapsed_s = contest.rival_s,
        // Ratios of neighbouring runs hold while the machine's speed drifts, and their times do
        // not.
        .own_change = contest.gain.pairs ? -contest.gain.share : NAN,
        .outcome = last.rejection ? last.rejection : OUTCOME_NO_FASTER,
        .detail = isinf(last.elapsed_s) ? "a run was ended as far too slow" : last.detail};
    trial.change = (1 + search->best_change) * (1 + trial.own_change) - 1;
    if (contest.is_proved) {
        trial.outcome = OUTCOME_KEPT;
        search->best = choice;
        search->best_s = contest.rival_s;
        search->best_change = trial.change;
    } else if (!trial.detail && trial.own_change < CLEARLY_FASTER - 1) {
        trial.outcome = OUTCOME_UNPROVED;
    }
    VECTOR_PUSH(&search->tuning->trials, trial);
    search->tuning->untried--;
}

static bool choice_has(const struct choice *choice, const struct tuning_candidate *candidate)
{
    for (size_t at = 0; at < choice->count; at++)
        if (choice->parts[at] == candidate)
            return true;
    return false;
}

static int by_least_gain(const void *left, const void *right)
{
    const struct tuning_trial *a = left, *b = right;
    return ORDER(b->own_change, a->own_change);
}

// A part may have been kept by luck, or a later one may have cured the same loss. A single part is
// left to the confirmation, so the one that gained most goes last.
static void drop_needless_parts(struct tuning_search *search)
{
    SCOPED(vector_deinit) VECTOR(struct tuning_trial) kept = {0};
    VECTOR_EACH (trial, &search->tuning->trials)
        if (choice_has(&search->best, trial->candidate))
            VECTOR_PUSH(&kept, *trial);
    VECTOR_SORT(&kept, by_least_gain);
    search->reserved_s = 0;
    for (size_t at = 0; at < kept.count && search->best.count > 1; at++) {
        struct choice rest = choice_without(&search->best, kept.items[at].candidate);
        struct contest contest = {&rest, .least_pairs = REMOVAL_PAIRS};
        hold_contest(search, &contest);
        if (search->is_over)
            return;
        // Without the part, the rest may also fail, or take too long to finish.
        if (!contest.is_proved && isfinite(contest.last_run.elapsed_s)) {
            search->best = rest;
            search->best_s = fmin(contest.rival_s, search->baseline_s);
        }
    }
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
        for (size_t turn = count; turn < count + 2; turn++) {
            struct trial_run run =
                run_with(search, turn % 2 ? &search->best : &(struct choice){0}, INFINITY);
            *(turn % 2 ? &pairs[count].candidate_s : &pairs[count].baseline_s) = run.elapsed_s;
        }
        if (search->is_over)
            break;
    }
    if (!search->tuning->refutation)
        search->tuning->gain = measured_gain_of(pairs, count);
}

void search_candidates(struct trial_runner runner, const struct tuning_plan *plan, double budget_s,
                       struct pool *pool, struct tuning *ret)
{
    *ret = (struct tuning){.untried = plan->candidates.count};
    struct tuning_search search = {.runner = runner,
                                   .pool = pool,
                                   .tuning = ret,
                                   .baseline_s = runner.run_s,
                                   .best_s = runner.run_s,
                                   .deadline_s = monotonic_seconds() + budget_s};
    if (plan->candidates.count)
        time_baseline(&search);
    VECTOR_EACH (candidate, &plan->candidates)
        if (ret->trials.count)
            try_candidate(&search, candidate, plan->candidates.items + plan->candidates.count);
    drop_needless_parts(&search);
    if (search.best.count && !search.is_over)
        confirm(&search);
    VECTOR_EACH (trial, &ret->trials)
        if (trial->outcome == OUTCOME_KEPT && !choice_has(&search.best, trial->candidate))
            trial->outcome = OUTCOME_NOT_NEEDED;
    ret->winner = search.best;
    ret->title = choice_title(pool, &search.best);
    ret->environment = environment_line(pool, choice_environment(pool, &search.best));
    ret->flags = choice_flags(pool, &search.best);
}
