// Finds the samples of each loop row, for what the rows themselves do not tell: how much passes a
// filter, which part of the work it is, and what hardware counters saw.
//
// A sample is in a loop if it has the loop's region, and a frame of its stack is in the loop's
// lines.
#pragma once

#include "query/query.h"

struct loop_samples {
    double kept_share;
    double part_shares[WORK_PART_COUNT]; // Of those for which it is the innermost loop.
    double instructions_per_cycle;       // NAN if no counter tells.
};

// By loop row. The caller frees the result.
struct loop_samples *loop_samples_find(struct query *query);
