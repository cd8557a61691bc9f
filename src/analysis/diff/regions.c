#include "analysis/diff/parts.h"

#include <string.h>

// Each way of pairing takes what the ones before it left.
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

void diff_match_regions(struct diff *diff)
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
