// The search behind `tune`. It tries a plan's candidates one after another, in turns with the best
// choice so far, and keeps each that helps. Then it drops every part that the others can do
// without. Last it confirms the result in fresh pairs of runs, since the best of many trials looks
// better than it is. The caller builds and runs the program.
#pragma once

#include "analysis/scaling/tuning.h"

struct trial_run {
    double elapsed_s; // INFINITY if it was ended at its limit, and NAN if it gave no time.
    // Why the choice must not be used. A run with neither this nor a time ends the search.
    enum trial_outcome rejection;
    const char *detail; // A clause about the rejection.
};

struct trial_runner {
    struct trial_run (*run)(void *context, const struct choice *choice, double limit_s);
    void *context;
    double run_s; // About what one run takes.
    // About what must pass before the choice can run; NULL if nothing is ever built.
    double (*build_s)(void *context, const struct choice *choice);
};

// The caller releases `ret->trials`; the texts are in `pool`.
void search_candidates(struct trial_runner runner, const struct tuning_plan *plan, double budget_s,
                       struct pool *pool, struct tuning *ret);

// The "NAME=VALUE" settings, which end in NULL.
const char *const *choice_environment(struct pool *pool, const struct choice *choice);
const char *choice_flags(struct pool *pool, const struct choice *choice);
const char *choice_title(struct pool *pool, const struct choice *choice);
// Joins settings with blanks, as a shell takes them. `environment` may be NULL.
const char *environment_line(struct pool *pool, const char *const *environment);
