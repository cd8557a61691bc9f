// What changed between two profiles: in the whole run, by region, by state and by function.
#pragma once

#include "analysis/code/weights.h"
#include "analysis/ledger/timing.h"

enum diff_side { DIFF_OLD, DIFF_NEW, DIFF_SIDES };

// Two runs of one program differ by about this share, however exactly each is measured.
#define DIFF_RUN_TO_RUN 0.03

enum verdict {
    VERDICT_UNKNOWN,
    VERDICT_NOISE,
    VERDICT_LESS,
    VERDICT_MORE,
    VERDICT_GONE,
    VERDICT_NEW
};

struct change {
    const char *name;
    double value[DIFF_SIDES]; // 0 where it is absent, NAN where it was not measured.
    double margin;            // A difference up to this is noise.
    enum verdict verdict;
    double detail[DIFF_SIDES]; // A region's potential gain, a function's total.
};

struct changes {
    VECTOR(struct change) rows;
};

// One profile's figures.
struct diff_input {
    const struct weights *weights;
    struct ledger ledger;
    struct regions regions;
    struct timing timing;
    struct account account; // Of the threads that count; the mean over ranks.
};

struct diff {
    struct diff_input inputs[DIFF_SIDES];
    struct changes run;                        // Elapsed time first.
    struct changes regions, states, functions; // Largest change first.
    VECTOR(const char *) cautions;             // Why the runs may not be comparable.
    struct pool pool;
};

// The weights must be by the same measure. The diff borrows from its arguments, and must not move.
void diff_init(struct diff *diff, const struct filter *const filters[DIFF_SIDES],
               const struct weights *const weights[DIFF_SIDES]);
void diff_deinit(struct diff *diff); // Suits SCOPED.

static inline double change_size(const struct change *change)
{
    return change->value[DIFF_NEW] - change->value[DIFF_OLD];
}

// As a share of the old value; NAN if that is zero.
static inline double change_share(const struct change *change)
{
    return change->value[DIFF_OLD] > 0 ? change_size(change) / change->value[DIFF_OLD] : NAN;
}
