#include "analysis/ledger/durations.h"

#include <math.h>
#include <string.h>

const char *const duration_class_names[DURATION_CLASS_COUNT] = {"fast", "good", "slow"};

void durations_deinit(struct durations *durations)
{
    vector_deinit(&durations->buckets);
}

static void merge(struct durations *durations, struct duration_bucket *into,
                  const struct duration_bucket *part)
{
    into->from_s = fmin(into->from_s, part->from_s);
    into->to_s = fmax(into->to_s, part->to_s);
    into->count += part->count;
    into->total_s += part->total_s;
    durations->count += part->count;
    durations->total_s += part->total_s;
}

static double mean_of(const struct duration_bucket *bucket)
{
    return bucket->total_s / bucket->count;
}

void durations_add(struct durations *durations, const struct duration_row *row, double share)
{
    struct duration_bucket part = {row->from_s, row->to_s, (double)row->count * share,
                                   row->total_s * share};
    if (!(part.count > 0))
        return;
    // The bounds of different runs differ a little, as their clocks do; the middle is safe.
    double middle = (part.from_s + part.to_s) / 2;
    size_t at = 0;
    while (at < durations->buckets.count && durations->buckets.items[at].to_s <= middle)
        at++;
    if (at == durations->buckets.count || durations->buckets.items[at].from_s > middle) {
        (void)VECTOR_ADD(&durations->buckets);
        struct duration_bucket *place = &durations->buckets.items[at];
        memmove(place + 1, place, (durations->buckets.count - 1 - at) * sizeof *place);
        *place = (struct duration_bucket){.from_s = part.from_s, .to_s = part.to_s};
    }
    merge(durations, &durations->buckets.items[at], &part);
}

void durations_coarsen(const struct durations *durations, size_t most,
                       const struct duration_limits *limits, struct durations *ret)
{
    *ret = (struct durations){0};
    if (!durations->buckets.count)
        return;
    const struct duration_bucket *first = durations->buckets.items;
    double least = log(first->to_s);
    double step = (log(first[durations->buckets.count - 1].to_s) - least) / (double)most;
    double last_slot = -1;
    VECTOR_EACH (bucket, &durations->buckets) {
        double slot = fmin(floor((log(bucket->to_s) - least) / step), (double)most - 1);
        bool crosses = limits && bucket != first &&
                       duration_class_of(*limits, bucket) != duration_class_of(*limits, bucket - 1);
        if (durations->buckets.count <= most || slot != last_slot || crosses)
            VECTOR_PUSH(&ret->buckets, (struct duration_bucket){.from_s = bucket->from_s});
        last_slot = slot;
        merge(ret, &ret->buckets.items[ret->buckets.count - 1], bucket);
    }
}

double durations_quantile(const struct durations *durations, double share)
{
    double seen = 0;
    VECTOR_EACH (bucket, &durations->buckets) {
        seen += bucket->count;
        if (seen >= share * durations->count * (1 - 1e-9))
            return mean_of(bucket);
    }
    return NAN;
}

struct duration_limits duration_limits_for(struct duration_limits wanted, double shortest_s,
                                           double longest_s)
{
    if (wanted.slow_s > 0)
        return wanted;
    double quarter = (longest_s - shortest_s) / 4;
    return (struct duration_limits){shortest_s + quarter, longest_s - quarter};
}

enum duration_class duration_class_of(struct duration_limits limits,
                                      const struct duration_bucket *bucket)
{
    // A lone instance is both limits, and rounding must not push it over either.
    const double slack = 1e-9;
    if (mean_of(bucket) < limits.fast_s * (1 - slack))
        return DURATION_FAST;
    return mean_of(bucket) > limits.slow_s * (1 + slack) ? DURATION_SLOW : DURATION_GOOD;
}

const struct duration_bucket *durations_find(const struct durations *durations, double duration_s)
{
    const struct duration_bucket *found = durations->buckets.items;
    VECTOR_EACH (bucket, &durations->buckets)
        if (bucket->from_s <= duration_s)
            found = bucket;
    return found;
}
