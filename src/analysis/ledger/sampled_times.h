// The ledger's time, shared out among the wall-clock samples that fell into it.
//
// Each thread's time in one state at one site keeps its exact total; samples only say how it
// splits. What no sample fell into is "[unsampled]".
#pragma once

#include "analysis/ledger/ledger.h"

struct sampled_time {
    row_id thread, site; // The site is NO_ID if the thread has no ledger.
    enum thread_state state;
    double instance_s; // NAN if unknown.
    const char *function;
    double time_s;
};

typedef VECTOR(struct sampled_time) sampled_times;

// The result borrows from the ledger.
void sampled_times_init(sampled_times *times, struct ledger *ledger);
