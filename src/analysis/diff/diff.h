// What changed between two sets of runs: in the whole run, by region, by state and by function.
//
// Runs of one program differ by far more than the error of any one measurement, and only repeats
// show by how much. So without two runs or more on each side, nothing has a margin.
#pragma once

#include "analysis/diff/run.h"
#include "analysis/statistics.h"

enum diff_side { DIFF_OLD, DIFF_NEW, DIFF_SIDES };

enum diff_verdict {
    VERDICT_UNKNOWN,
    VERDICT_NOISE,
    VERDICT_LESS,
    VERDICT_MORE,
    VERDICT_GONE,
    VERDICT_NEW
};

struct change {
    const char *name;
    double value[DIFF_SIDES];  // The mean: 0 where it is absent, NAN where it was not measured.
    double detail[DIFF_SIDES]; // The mean of a region's potential gain, or of a function's total.
    double margin;             // A difference up to this is noise. NAN without repeats.
    enum diff_verdict verdict;
    // Over each side's runs; the figures above are worked out from these.
    struct moments moments[DIFF_SIDES];
    double detail_sums[DIFF_SIDES];
};

struct changes {
    VECTOR(struct change) rows;
};

// Repeats of one run; at least one.
struct diff_runs {
    const struct diff_run **items;
    size_t count, capacity;
};

struct diff {
    struct diff_runs sides[DIFF_SIDES];
    struct changes run;                        // In the order of enum run_time.
    struct changes regions, states, functions; // Largest change first.
    VECTOR(const char *) cautions;             // What to know of the runs, as sentences.
    struct pool pool;
};

// The runs must be weighed by the same measure. The diff borrows from its arguments.
void diff_init(struct diff *diff, struct diff_runs old, struct diff_runs new);
void diff_deinit(struct diff *diff); // Suits SCOPED.

static inline bool diff_has_repeats(const struct diff *diff)
{
    return diff->sides[DIFF_OLD].count > 1 && diff->sides[DIFF_NEW].count > 1;
}

static inline double change_size(const struct change *change)
{
    return change->value[DIFF_NEW] - change->value[DIFF_OLD];
}

// As a share of the old value; NAN if that is zero.
static inline double change_share(const struct change *change)
{
    return change->value[DIFF_OLD] > 0 ? change_size(change) / change->value[DIFF_OLD] : NAN;
}
