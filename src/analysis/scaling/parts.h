// What the steps of a scaling analysis share.
#pragma once

#include "analysis/scaling/run.h"

// The runs with one thread count, fastest first.
struct run_group {
    const struct scaling_run *runs;
    size_t count;
};

struct run_groups {
    VECTOR(struct run_group) rows; // In order of threads, like the points of the program's curve.
};

static inline const struct scaling_run *median_run(const struct run_group *group)
{
    return &group->runs[(group->count - 1) / 2];
}

// What `times` loses to one cause, against `base` sped up by `factor`.
static inline double lost_against(const struct scaling_times *times,
                                  const struct scaling_times *base, double factor,
                                  enum scaling_cause cause)
{
    return times->part_s[cause] - base->part_s[cause] / factor;
}

// Fills the functions, and adds the findings of work inflation.
void scaling_find_inflation(struct scaling *scaling, const struct run_groups *groups);
// Fills the verdict and the cautions.
void scaling_explain(struct scaling *scaling, const struct run_groups *groups);
