// Warns where a process used OpenMP in a way that its ledger could not follow.
#pragma once

#include "recorder/naming/naming.h"

// Call it once the profile has its processes, loads and threads.
void coverage_warn(struct profile *profile, struct naming *naming);
