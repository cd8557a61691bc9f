// Warns of what a profile does not cover: OpenMP that a ledger could not follow, and processes and
// threads that were not recorded.
#pragma once

#include "model/model.h"
#include "model/naming/naming.h"

// Call it once the profile has its processes, loads and threads.
void coverage_warn(struct profile *profile, struct naming *naming);
// `user_s` is the CPU time in user mode of all the run's processes, by the kernel's account.
void coverage_warn_of_unrecorded(struct profile *profile, const struct model *model, double user_s);
