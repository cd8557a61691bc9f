// Makes up a profile of any size whose figures agree with each other, for tests and benchmarks.
#pragma once

#include "profile/profile.h"

struct synthetic_shape {
    int threads, stacks, regions;
    int rank, rank_count; // -1 and 0 without a launcher.
};

// Ranks have the same code and different times.
struct profile *synthetic_profile(struct synthetic_shape shape);
