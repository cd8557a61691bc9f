#include "analysis/diff/diff.h"

#include "analysis/diff/parts.h"

#include <string.h>

// A change in a part of the run that is less than this share of the whole is called noise. One in
// twenty unchanged rows exceeds its 95% margin by chance, and small rows are many.
static const double LEAST_OF_WHOLE = 0.005;
// A function with no sample may still have had time: at 95%, up to this many samples' worth.
static const double UNSEEN_SAMPLES = 3;

static void compare_runs(struct diff *diff)
{
    static const char *const names[RUN_TIME_COUNT] = {"elapsed", "serial", "parallel",
                                                      "potential gain"};
    for (int time = 0; time < RUN_TIME_COUNT; time++) {
        struct change change = {.name = names[time]};
        for (int side = 0; side < DIFF_SIDES; side++)
            VECTOR_EACH (run, &diff->sides[side])
                moments_add(&change.moments[side], (*run)->times_s[time]);
        VECTOR_PUSH(&diff->run.rows, change);
    }
}

static void compare_states(struct diff *diff)
{
    for (int state = 0; state < STATE_COUNT; state++) {
        struct change change = {.name = thread_states[state].name};
        for (int side = 0; side < DIFF_SIDES; side++)
            VECTOR_EACH (run, &diff->sides[side])
                moments_add(&change.moments[side], (*run)->states_s[state]);
        if (change.moments[DIFF_OLD].sum > 0 || change.moments[DIFF_NEW].sum > 0)
            VECTOR_PUSH(&diff->states.rows, change);
    }
}

static void add_functions(struct diff *diff, struct index *names, enum diff_side side,
                          const struct diff_run *run)
{
    VECTOR_EACH (function, &run->functions) {
        bool added;
        int32_t row = index_add_string(names, function->name, &added);
        if (added)
            VECTOR_ADD(&diff->functions.rows)->name = function->name;
        struct change *change = &diff->functions.rows.items[row];
        moments_add(&change->moments[side], function->self);
        change->detail_sums[side] += function->total;
    }
}

static void compare_functions(struct diff *diff)
{
    SCOPED(index_deinit) struct index names = {0};
    bool measured = true;
    for (int side = 0; side < DIFF_SIDES; side++) {
        VECTOR_EACH (run, &diff->sides[side]) {
            add_functions(diff, &names, side, *run);
            measured &= (*run)->measured;
        }
    }
    if (!measured)
        diff->functions.rows.count = 0;
}

static enum diff_verdict verdict_of(const struct change *change)
{
    double size = change_size(change);
    if (isnan(size) || isnan(change->margin))
        return VERDICT_UNKNOWN;
    if (fabs(size) <= change->margin)
        return VERDICT_NOISE;
    enum diff_side smaller = size > 0 ? DIFF_OLD : DIFF_NEW;
    if (change->value[smaller] == 0 && change->detail[smaller] == 0)
        return size > 0 ? VERDICT_NEW : VERDICT_GONE;
    return size > 0 ? VERDICT_MORE : VERDICT_LESS;
}

// A verdict that is there already is a fact, which needs no margin.
static void judge(const struct diff *diff, struct change *change, double least_margin)
{
    for (int side = 0; side < DIFF_SIDES; side++) {
        change->value[side] = change->moments[side].sum / (double)diff->sides[side].count;
        change->detail[side] = change->detail_sums[side] / (double)diff->sides[side].count;
    }
    change->margin = welch_margin(change->moments[DIFF_OLD], diff->sides[DIFF_OLD].count,
                                  change->moments[DIFF_NEW], diff->sides[DIFF_NEW].count);
    if (change->margin < least_margin)
        change->margin = least_margin;
    if (change->verdict == VERDICT_UNKNOWN)
        change->verdict = verdict_of(change);
}

static void judge_all(struct diff *diff)
{
    double elapsed_s = 0, thread_time_s = 0, least_of_functions = 0;
    for (int side = 0; side < DIFF_SIDES; side++) {
        VECTOR_EACH (each, &diff->sides[side]) {
            const struct diff_run *run = *each;
            double unseen = UNSEEN_SAMPLES * run->sample_weight / (double)diff->sides[side].count;
            elapsed_s = fmax(elapsed_s, run->times_s[RUN_ELAPSED]);
            thread_time_s = fmax(thread_time_s, run->thread_time_s);
            least_of_functions =
                fmax(least_of_functions, fmax(LEAST_OF_WHOLE * run->whole, unseen));
        }
    }
    for (int time = 0; time < RUN_TIME_COUNT; time++)
        judge(diff, &diff->run.rows.items[time],
              time == RUN_ELAPSED ? 0 : LEAST_OF_WHOLE * elapsed_s);
    VECTOR_EACH (change, &diff->regions.rows)
        judge(diff, change, LEAST_OF_WHOLE * elapsed_s);
    VECTOR_EACH (change, &diff->states.rows)
        judge(diff, change, LEAST_OF_WHOLE * thread_time_s);
    VECTOR_EACH (change, &diff->functions.rows)
        judge(diff, change, least_of_functions);
}

static int by_size(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    int order = ORDER(a->verdict == VERDICT_NOISE, b->verdict == VERDICT_NOISE);
    order = order ? order : ORDER(fmax(fabs(change_size(b)), 0), fmax(fabs(change_size(a)), 0));
    order = order ? order : ORDER(fmax(b->value[DIFF_NEW], 0), fmax(a->value[DIFF_NEW], 0));
    return order ? order : strcmp(a->name, b->name);
}

void diff_init(struct diff *diff, struct diff_runs old, struct diff_runs new)
{
    *diff = (struct diff){.sides = {old, new}};
    compare_runs(diff);
    diff_match_regions(diff);
    compare_states(diff);
    compare_functions(diff);
    diff_find_cautions(diff);
    judge_all(diff);
    VECTOR_SORT(&diff->regions.rows, by_size);
    VECTOR_SORT(&diff->states.rows, by_size);
    VECTOR_SORT(&diff->functions.rows, by_size);
}

void diff_deinit(struct diff *diff)
{
    vector_deinit(&diff->run.rows);
    vector_deinit(&diff->regions.rows);
    vector_deinit(&diff->states.rows);
    vector_deinit(&diff->functions.rows);
    vector_deinit(&diff->cautions);
    pool_deinit(&diff->pool);
}
