// Splits one region's wall time into its costs.
#pragma once

#include "analysis/advice/costs.h"

// What its constructs and samples say about a region beyond its account, in thread-seconds.
struct extras {
    double nested_preempted_s;
    double most_held_s;     // At one place, of any kind of lock.
    struct amount own_code; // Sampled CPU time in the program's code; NAN if samples cannot tell.
};

void split_region(struct region_cost *cost, const struct extras *extras);
// How much of a time that the ledger calls work was not seen in the program's code, if that is
// beyond the samples' noise.
double unsampled_work(double booked_s, struct amount own_code);
