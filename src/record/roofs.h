// Adds the machine's roofs to a new profile, for the team sizes that its hot loops ran with.
#pragma once

#include "profile/profile.h"

// Unless `may_measure`, the rows have only what the machine says about itself. The program must
// have been waited for, since its peak of memory limits what the measurement takes.
void roofs_add(struct profile *profile, bool may_measure);
