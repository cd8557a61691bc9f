// Tries a plan's settings one after another, keeps those that help, and confirms the result.
#pragma once

#include "analysis/scaling/tuning.h"
#include "cli/rerun/rerun.h"

// `run_s` is about what a run takes, and `deadline_s` is on the rerun clock. The caller releases
// `ret->trials`; the texts are the invocation's.
void search_settings(struct rerun *rerun, const struct tuning_plan *plan, double run_s,
                     double deadline_s, struct tuning *ret);
