#include "profile/thin.h"

#include "protocol/snapshots.h"

#include <math.h>

enum {
    MOST_BUCKETS = 2048,
    USEFUL_BUCKETS = 32, // Fewer only if the budget is exceeded TOLERATED_EXCESS times.
    FEWEST_BUCKETS = 4,
    TOLERATED_EXCESS = 2,
    FEWEST_SNAPSHOTS = 256,
    BUCKET_BITS = 32,
};

struct row_budget profile_run_budget(const struct profile *profile)
{
    enum { SAMPLES_FOR_A_THREAD = 8000, MOST_SAMPLES = 100000, MOST_SNAPSHOTS = 300000 };
    size_t threads = GREATER(profile->threads.count, 2);
    return (struct row_budget){LESSER(threads * SAMPLES_FOR_A_THREAD, MOST_SAMPLES),
                               MOST_SNAPSHOTS};
}

static double duration_key(const struct sample_row *sample)
{
    return isnan(sample->instance_s) ? -1 : sample->instance_s;
}

static int compare_but_for_time(const struct sample_row *a, const struct sample_row *b)
{
#define BY(field)             \
    if (a->field != b->field) \
    return ORDER(a->field, b->field)
    BY(thread);
    BY(stack);
    BY(site);
    BY(kind);
    BY(event);
    BY(state);
    BY(held_site);
    BY(complete);
    return ORDER(duration_key(a), duration_key(b));
}

static int compare_samples(const void *left, const void *right)
{
    const struct sample_row *a = left, *b = right;
    int order = compare_but_for_time(a, b);
    return order ? order : ORDER(a->bucket, b->bucket);
}

// How often to double the buckets' width. The samples are sorted.
static int choose_doublings(const struct profile *profile, size_t budget)
{
    size_t joined_by[BUCKET_BITS] = {0};
    int32_t last_bucket = 0;
    VECTOR_EACH (row, &profile->samples) {
        last_bucket = GREATER(last_bucket, row->bucket);
        if (row == profile->samples.items || compare_but_for_time(row - 1, row) != 0)
            continue;
        unsigned differing = (unsigned)(row[-1].bucket ^ row->bucket);
        joined_by[differing ? BUCKET_BITS - __builtin_clz(differing) : 0]++;
    }
    size_t rows = profile->samples.count;
    for (int doublings = 0;; doublings++) {
        rows -= joined_by[doublings];
        int32_t buckets = last_bucket >> doublings;
        int32_t most = rows <= budget                      ? MOST_BUCKETS
                       : rows <= budget * TOLERATED_EXCESS ? 2 * USEFUL_BUCKETS
                                                           : 2 * FEWEST_BUCKETS;
        if (buckets < most)
            return doublings;
    }
}

static void thin_samples(struct profile *profile, size_t budget)
{
    VECTOR_SORT(&profile->samples, compare_samples);
    int doublings = choose_doublings(profile, budget);
    profile->runs.items[0].bucket_s = ldexp(profile->runs.items[0].bucket_s, doublings);
    struct sample_row *rows = profile->samples.items;
    size_t kept = 0;
    VECTOR_EACH (row, &profile->samples) {
        row->bucket >>= doublings;
        if (kept == 0 || compare_samples(&rows[kept - 1], row) != 0) {
            rows[kept++] = *row;
            continue;
        }
        struct sample_row *sum = &rows[kept - 1];
        sum->count += LESSER(row->count, INT64_MAX - sum->count);
        sum->weight += row->weight;
        sum->idle_blame_s += row->idle_blame_s;
        sum->lock_blame_s += row->lock_blame_s;
    }
    profile->samples.count = kept;
}

void profile_add_snapshots(struct profile *profile, struct snapshot_row row)
{
    if (row.count <= 0)
        return;
    struct snapshot_row *last =
        profile->snapshots.count ? &profile->snapshots.items[profile->snapshots.count - 1] : NULL;
    if (last && last->thread == row.thread && last->first + last->count == row.first &&
        last->site == row.site && last->opener == row.opener && last->state == row.state &&
        last->on_cpu == row.on_cpu && last->preempted == row.preempted)
        last->count += row.count;
    else
        VECTOR_PUSH(&profile->snapshots, row);
}

// Keeps one snapshot of each pair, the same for all threads.
static void halve_snapshots(struct profile *profile)
{
    const struct snapshot_grid pairs = {.origin = 0, .period = 1};
    size_t count = profile->snapshots.count;
    profile->snapshots.count = 0;
    for (size_t at = 0; at < count; at++) {
        struct snapshot_row row = profile->snapshots.items[at];
        int32_t end = (int32_t)snapshot_first_from(&pairs, 1, (uint64_t)row.first + row.count);
        row.first = (int32_t)snapshot_first_from(&pairs, 1, (uint64_t)row.first);
        row.count = end - row.first;
        profile_add_snapshots(profile, row);
    }
    profile->runs.items[0].snapshot_s *= 2;
}

static void thin_snapshots(struct profile *profile, size_t budget)
{
    int32_t snapshots = 0;
    VECTOR_EACH (row, &profile->snapshots)
        snapshots = GREATER(snapshots, row->first + row->count);
    for (; profile->snapshots.count > budget && snapshots >= 2 * FEWEST_SNAPSHOTS; snapshots /= 2)
        halve_snapshots(profile);
}

void profile_thin(struct profile *profile, struct row_budget budget)
{
    thin_samples(profile, budget.samples);
    thin_snapshots(profile, budget.snapshots);
}
