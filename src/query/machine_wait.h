// How much of each wait passed while the awaited threads were preempted, from the snapshots.
//
// A waiting thread awaits the members of its team that are not waiting themselves, in equal parts.
// If all are waiting, the team is held up by any member that is preempted.
#pragma once

#include "profile/profile.h"

// For each snapshot row, how many of its snapshots were machine wait. The caller frees the result.
double *machine_wait_by_snapshot_row(const struct profile *profile);
