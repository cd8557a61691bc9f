// Coarsens a run's timelines, so that a profile's size does not follow the run's length.
// Totals stay as they are.
#pragma once

#include "profile/profile.h"

// How many rows the timelines should fit in. They keep some resolution whatever it costs.
struct row_budget {
    size_t samples, snapshots;
};

struct row_budget profile_run_budget(const struct profile *profile);

// For a profile of one run. Also sorts its samples and joins those that agree.
void profile_thin(struct profile *profile, struct row_budget budget);
// Appends a row, or lengthens the last one. Empty rows are left out.
void profile_add_snapshots(struct profile *profile, struct snapshot_row row);
