#include "analysis/diff/parts.h"
#include "analysis/source_files.h"

#include <string.h>

// Each way of pairing takes what the ones before it left.
enum pairing { BY_TEXT, BY_ORDER, BY_LINE, PAIRING_COUNT };

struct entry {
    struct place place;
    int32_t level;
    const char *text; // Of the directive and the line below it.
    double elapsed_s, gain_s;
    bool paired;
};

struct side {
    VECTOR(struct entry) entries;
};

static int by_place(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = strcmp(a->place.function, b->place.function);
    order = order ? order : ORDER(a->level, b->level);
    order = order ? order : ORDER(a->place.line, b->place.line);
    return order ? order : strcmp(a->place.name, b->place.name);
}

// One entry for each construct, however many processes ran it, in the order of the source.
static void list_entries(struct side *side, const struct diff_input *input, struct pool *pool)
{
    const struct profile *profile = input->ledger.profile;
    SCOPED(source_files_deinit) struct source_files sources = {.profile = profile};
    VECTOR_EACH (region, &input->regions.rows) {
        const struct site_row *site = &profile->sites.items[region->site];
        const char *directive = source_files_quote(&sources, site->file, site->line);
        const char *below =
            *directive ? source_files_quote(&sources, site->file, site->line + 1) : "";
        VECTOR_PUSH(&side->entries, (struct entry){region->place, region->level,
                                                   pool_format(pool, "%s%s", directive, below),
                                                   region->elapsed_s, region->gain_s, false});
    }
    VECTOR_SORT(&side->entries, by_place);
    size_t kept = 0;
    VECTOR_EACH (entry, &side->entries) {
        if (kept > 0 && by_place(entry, &side->entries.items[kept - 1]) == 0) {
            side->entries.items[kept - 1].elapsed_s += entry->elapsed_s;
            side->entries.items[kept - 1].gain_s += entry->gain_s;
        } else {
            side->entries.items[kept++] = *entry;
        }
    }
    side->entries.count = kept;
}

// Either may be NULL.
static void add_change(struct diff *diff, struct entry *old, struct entry *new)
{
    struct entry *pair[DIFF_SIDES] = {old, new};
    struct change *change = VECTOR_ADD(&diff->regions.rows);
    for (int side = 0; side < DIFF_SIDES; side++) {
        struct entry *entry = pair[side];
        if (!entry) {
            if (isnan(diff->inputs[side].timing.mean.parallel_s))
                change->value[side] = change->detail[side] = NAN;
            continue;
        }
        entry->paired = true;
        change->name = entry->level > 1 ? pool_format(&diff->pool, "%s (level %d)",
                                                      entry->place.name, entry->level)
                                        : entry->place.name;
        change->value[side] = entry->elapsed_s;
        change->detail[side] = entry->gain_s;
    }
}

// Entries with one key are paired in their order, if both sides have equally many.
struct bucket {
    VECTOR(struct entry *) entries[DIFF_SIDES];
};

static char *key_of(const struct entry *entry, enum pairing pairing)
{
    return string_format("%d\n%s\n%s", entry->level, entry->place.function,
                         pairing == BY_TEXT   ? entry->text
                         : pairing == BY_LINE ? entry->place.where
                                              : "");
}

static void pair_entries(struct diff *diff, struct side sides[DIFF_SIDES], enum pairing pairing)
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
    struct side sides[DIFF_SIDES] = {0};
    for (int side = 0; side < DIFF_SIDES; side++)
        list_entries(&sides[side], &diff->inputs[side], &diff->pool);
    for (int pairing = 0; pairing < PAIRING_COUNT; pairing++)
        pair_entries(diff, sides, pairing);
    for (int side = 0; side < DIFF_SIDES; side++) {
        VECTOR_EACH (entry, &sides[side].entries)
            if (!entry->paired)
                add_change(diff, side == DIFF_OLD ? entry : NULL, side == DIFF_NEW ? entry : NULL);
        vector_deinit(&sides[side].entries);
    }
}
