// Coarsens a run's two timelines, its samples and its snapshots, so that their size does not follow
// the run's length. Totals stay as they are.
//
// All thinning is decided here: of the model while the program runs, of the finished profile, and
// of each rank when a job is read as one profile.
#pragma once

#include "profile/profile.h"

// How many rows the timelines should fit in. They keep some resolution whatever it costs.
struct row_budget {
    size_t samples, snapshots;
};

// The most that one run may have, however many threads it has.
#define ROW_BUDGET_OF_A_RUN ((struct row_budget){.samples = 100000, .snapshots = 300000})

struct row_budget thin_run_budget(size_t threads);

// Rows of samples of any type, since the model's still lack their names.
struct sample_rows {
    void *items;
    size_t count, row_size;
    size_t bucket_offset;                         // Of an int32_t that is not negative.
    int (*compare)(const void *a, const void *b); // By all but the bucket and the totals.
    void (*add)(void *sum, const void *row);      // Adds up the totals.
};

// Widens the time buckets as the budget requires, sorts the rows and joins those that agree.
// Returns how often the width was doubled.
int thin_samples(struct sample_rows *rows, size_t budget);
// Whether to keep only one of each pair of these snapshots, as `snapshot_coarser` picks it.
bool thin_snapshots_further(size_t rows, uint64_t snapshots, size_t budget);

// Thins both timelines of a profile of one run.
void profile_thin(struct profile *profile, struct row_budget budget);
// Appends a row, or lengthens the last one. Empty rows are left out.
void profile_add_snapshots(struct profile *profile, struct snapshot_row row);
