// How many threads run a loop at once. Roofs are measured for that number, and rates are scaled by
// it.
#pragma once

#include "profile/profile.h"

// By site row: at least 1, and at most the CPUs that the run had. The caller frees the result.
int32_t *loop_team_sizes(const struct profile *profile);
