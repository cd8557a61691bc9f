// Adds the machine's roofs to a new profile, for the team sizes that its hot loops ran with.
#pragma once

#include "profile/profile.h"
#include "record/node_ranks.h"

// Unless `may_measure`, the rows have only what the machine says about itself. The program must
// have been waited for, since its peak of memory limits what the measurement takes.
//
// In a job, only the last rank of a node measures. It does so on the CPUs of all the node's teams,
// and keeps one rank's share.
void roofs_add(struct profile *profile, bool may_measure, struct node_ranks *ranks);
