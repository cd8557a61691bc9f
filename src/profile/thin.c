#include "profile/thin.h"

#include "profile/schema/schema.h"
#include "protocol/snapshots.h"

#include <math.h>
#include <string.h>

enum {
    MOST_BUCKETS = 2048,
    USEFUL_BUCKETS = 32, // Fewer only if the budget is exceeded TOLERATED_EXCESS times.
    FEWEST_BUCKETS = 4,
    TOLERATED_EXCESS = 2,
    FEWEST_SNAPSHOTS = 256,
    BUCKET_BITS = 32,
};

struct row_budget thin_run_budget(size_t threads)
{
    enum { SAMPLES_FOR_A_THREAD = 8000 };
    struct row_budget budget = ROW_BUDGET_OF_A_RUN;
    budget.samples = LESSER(budget.samples, GREATER(threads, 2) * SAMPLES_FOR_A_THREAD);
    return budget;
}

static char *row_at(const struct sample_rows *rows, size_t at)
{
    return (char *)rows->items + at * rows->row_size;
}

static int32_t *bucket_of(const struct sample_rows *rows, const void *row)
{
    return (int32_t *)((char *)row + rows->bucket_offset);
}

static int compare_rows(const void *a, const void *b, void *context)
{
    const struct sample_rows *rows = context;
    int order = rows->compare(a, b);
    return order ? order : ORDER(*bucket_of(rows, a), *bucket_of(rows, b));
}

// How often to double the buckets' width. The rows are sorted, so each doubling joins neighbours,
// and the highest bit in which their buckets differ tells which doubling does.
static int choose_doublings(const struct sample_rows *rows, size_t budget)
{
    size_t joined_by[BUCKET_BITS] = {0};
    int32_t last_bucket = 0;
    for (size_t at = 0; at < rows->count; at++) {
        int32_t bucket = *bucket_of(rows, row_at(rows, at));
        last_bucket = GREATER(last_bucket, bucket);
        if (at == 0 || rows->compare(row_at(rows, at - 1), row_at(rows, at)) != 0)
            continue;
        unsigned differing = (unsigned)(*bucket_of(rows, row_at(rows, at - 1)) ^ bucket);
        joined_by[differing ? BUCKET_BITS - __builtin_clz(differing) : 0]++;
    }
    size_t left = rows->count;
    for (int doublings = 0;; doublings++) {
        left -= joined_by[doublings];
        int32_t most = left <= budget                      ? MOST_BUCKETS
                       : left <= budget * TOLERATED_EXCESS ? 2 * USEFUL_BUCKETS
                                                           : 2 * FEWEST_BUCKETS;
        if (last_bucket >> doublings < most)
            return doublings;
    }
}

int thin_samples(struct sample_rows *rows, size_t budget)
{
    if (rows->count == 0)
        return 0;
    qsort_r(rows->items, rows->count, rows->row_size, compare_rows, rows);
    int doublings = choose_doublings(rows, budget);
    size_t kept = 0;
    for (size_t at = 0; at < rows->count; at++) {
        char *row = row_at(rows, at);
        *bucket_of(rows, row) >>= doublings;
        if (kept > 0 && compare_rows(row_at(rows, kept - 1), row, rows) == 0)
            rows->add(row_at(rows, kept - 1), row);
        else
            memmove(row_at(rows, kept++), row, rows->row_size);
    }
    rows->count = kept;
    return doublings;
}

// A figure that was not measured comes first, and equals its like.
static double real_key(const struct stored_column *column, const void *row)
{
    double value = *(const double *)stored_field(column, row);
    return isnan(value) ? -INFINITY : value;
}

// This and the next follow the schema, so a new column of samples needs no code here.
static int compare_samples(const void *a, const void *b)
{
    const struct stored_table *table = stored_tables[STORED_samples];
    for (int at = 0; at < table->column_count; at++) {
        const struct stored_column *column = &table->columns[at];
        if (column->is_total || column->offset == offsetof(struct sample_row, bucket))
            continue;
        int order = column->type == STORED_REAL
                        ? ORDER(real_key(column, a), real_key(column, b))
                        : ORDER(stored_integer(column, a), stored_integer(column, b));
        if (order)
            return order;
    }
    return 0;
}

static void add_sample(void *sum, const void *row)
{
    const struct stored_table *table = stored_tables[STORED_samples];
    for (int at = 0; at < table->column_count; at++) {
        const struct stored_column *column = &table->columns[at];
        if (column->is_total && column->type == STORED_REAL) {
            *(double *)stored_field(column, sum) += *(const double *)stored_field(column, row);
        } else if (column->is_total) {
            int64_t before = stored_integer(column, sum);
            stored_set_integer(column, sum,
                               before + LESSER(stored_integer(column, row), column->most - before));
        }
    }
}

bool thin_snapshots_further(size_t rows, uint64_t snapshots, size_t budget)
{
    return rows > budget && snapshots >= 2 * FEWEST_SNAPSHOTS;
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
    size_t count = profile->snapshots.count;
    profile->snapshots.count = 0;
    for (size_t at = 0; at < count; at++) {
        struct snapshot_row row = profile->snapshots.items[at];
        int32_t end = (int32_t)snapshot_coarser(0, (uint64_t)row.first + row.count);
        row.first = (int32_t)snapshot_coarser(0, (uint64_t)row.first);
        row.count = end - row.first;
        profile_add_snapshots(profile, row);
    }
    profile->runs.items[0].snapshot_s *= 2;
}

void profile_thin(struct profile *profile, struct row_budget budget)
{
    struct sample_rows samples = {.items = profile->samples.items,
                                  .count = profile->samples.count,
                                  .row_size = sizeof(struct sample_row),
                                  .bucket_offset = offsetof(struct sample_row, bucket),
                                  .compare = compare_samples,
                                  .add = add_sample};
    struct run_row *run = &profile->runs.items[0];
    run->bucket_s = ldexp(run->bucket_s, thin_samples(&samples, budget.samples));
    profile->samples.count = samples.count;

    uint64_t snapshots = 0;
    VECTOR_EACH (row, &profile->snapshots)
        snapshots = GREATER(snapshots, (uint64_t)row->first + (uint64_t)row->count);
    for (; thin_snapshots_further(profile->snapshots.count, snapshots, budget.snapshots);
         snapshots /= 2)
        halve_snapshots(profile);
}
