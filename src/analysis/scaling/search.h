// The search behind `tune`. It tries a plan's settings one after another, keeps each that helps,
// and then confirms the result in fresh pairs of runs, since the best of many trials looks better
// than it is. The caller runs the program.
#pragma once

#include "analysis/scaling/tuning.h"

struct trial_runner {
    // Times one run with these "NAME=VALUE" settings, which end in NULL. Gives INFINITY for a run
    // that was ended after `limit_s`, and NAN if no more runs can be made.
    double (*run)(void *context, const char *const *environment, double limit_s);
    void *context;
};

// `run_s` is about what one run takes. The caller releases `ret->trials`; the texts are in `pool`.
void search_settings(struct trial_runner runner, const struct tuning_plan *plan, double run_s,
                     double budget_s, struct pool *pool, struct tuning *ret);

// Joins settings with blanks, as a shell takes them. `environment` may be NULL.
const char *environment_line(struct pool *pool, const char *const *environment);
