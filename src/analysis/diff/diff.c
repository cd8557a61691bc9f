#include "analysis/diff/diff.h"

#include "analysis/diff/parts.h"

#include <string.h>

// Regions are paired by their source text, then by their order in a function, then by line. Each
// way applies only to the regions that the earlier ones left unpaired.
enum pairing { BY_TEXT, BY_ORDER, BY_LINE, PAIRING_COUNT };

// One region, over all runs of a side.
struct compared_region {
    const struct diff_region *region;
    struct moments elapsed_s;
    double gain_sum_s;
    bool paired;
};

struct side_regions {
    VECTOR(struct compared_region) entries;
};

static int by_place(const void *left, const void *right)
{
    const struct diff_region *a = ((const struct compared_region *)left)->region;
    const struct diff_region *b = ((const struct compared_region *)right)->region;
    int order = strcmp(a->function, b->function);
    order = order ? order : ORDER(a->level, b->level);
    order = order ? order : ORDER(a->line, b->line);
    return order ? order : strcmp(a->name, b->name);
}

// In the order of the source. The runs of a side are of one build, so their regions' names agree.
static void list_entries(struct side_regions *side, const struct diff_runs *runs)
{
    SCOPED(index_deinit) struct index names = {0};
    VECTOR_EACH (run, runs) {
        VECTOR_EACH (region, &(*run)->regions) {
            bool added;
            int32_t row = index_add_string(&names, region->name, &added);
            if (added)
                VECTOR_ADD(&side->entries)->region = region;
            moments_add(&side->entries.items[row].elapsed_s, region->elapsed_s);
            side->entries.items[row].gain_sum_s += region->gain_s;
        }
    }
    VECTOR_SORT(&side->entries, by_place);
}

static bool knows_regions(const struct diff_runs *runs)
{
    VECTOR_EACH (run, runs)
        if (isnan((*run)->times_s[RUN_PARALLEL]))
            return false;
    return true;
}

// Either may be NULL.
static void add_change(struct diff *diff, struct compared_region *old, struct compared_region *new)
{
    struct compared_region *pair[DIFF_SIDES] = {old, new};
    struct change *change = VECTOR_ADD(&diff->regions.rows);
    for (int side = 0; side < DIFF_SIDES; side++) {
        struct compared_region *entry = pair[side];
        if (entry) {
            entry->paired = true;
            change->name = entry->region->name;
            change->moments[side] = entry->elapsed_s;
            change->detail_sums[side] = entry->gain_sum_s;
        } else if (knows_regions(&diff->sides[side])) {
            change->verdict = side == DIFF_OLD ? VERDICT_NEW : VERDICT_GONE;
        } else {
            change->moments[side].sum = change->detail_sums[side] = NAN;
        }
    }
}

// Entries with one key are paired in their order, if both sides have equally many.
struct bucket {
    VECTOR(struct compared_region *) entries[DIFF_SIDES];
};

static char *key_of(const struct compared_region *entry, enum pairing pairing)
{
    const struct diff_region *region = entry->region;
    return string_format("%d\n%s\n%s", region->level, region->function,
                         pairing == BY_TEXT   ? region->text
                         : pairing == BY_LINE ? region->where
                                              : "");
}

static void pair_entries(struct diff *diff, struct side_regions sides[DIFF_SIDES],
                         enum pairing pairing)
{
    SCOPED(index_deinit) struct index keys = {0};
    SCOPED(free_pointer)
    struct bucket *buckets = memory_zeroed(
        sides[DIFF_OLD].entries.count + sides[DIFF_NEW].entries.count, sizeof *buckets);
    for (int side = 0; side < DIFF_SIDES; side++) {
        VECTOR_EACH (entry, &sides[side].entries) {
            if (entry->paired)
                continue;
            SCOPED(free_pointer) char *key = key_of(entry, pairing);
            struct bucket *bucket = &buckets[index_add_string(&keys, key, NULL)];
            VECTOR_PUSH(&bucket->entries[side], entry);
        }
    }
    for (struct bucket *bucket = buckets; bucket < buckets + keys.keys.count; bucket++) {
        size_t count = bucket->entries[DIFF_OLD].count;
        for (size_t at = 0; at < count && count == bucket->entries[DIFF_NEW].count; at++)
            add_change(diff, bucket->entries[DIFF_OLD].items[at],
                       bucket->entries[DIFF_NEW].items[at]);
        vector_deinit(&bucket->entries[DIFF_OLD]);
        vector_deinit(&bucket->entries[DIFF_NEW]);
    }
}

// Pairs regions by function and directive, whatever their lines.
static void diff_match_regions(struct diff *diff)
{
    struct side_regions sides[DIFF_SIDES] = {0};
    for (int side = 0; side < DIFF_SIDES; side++)
        list_entries(&sides[side], &diff->sides[side]);
    for (int pairing = 0; pairing < PAIRING_COUNT; pairing++)
        pair_entries(diff, sides, pairing);
    for (int side = 0; side < DIFF_SIDES; side++) {
        VECTOR_EACH (entry, &sides[side].entries)
            if (!entry->paired)
                add_change(diff, side == DIFF_OLD ? entry : NULL, side == DIFF_NEW ? entry : NULL);
        vector_deinit(&sides[side].entries);
    }
}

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

// Works out the means, the margin and the verdict. A region that is new or gone already has its
// verdict, which needs no margin.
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
