// The hot loops of a run under a filter, each with its rates, its roofs and what limits it.
//
// The profile has a row for each loop and site. Here the rows of one source loop are joined: times
// are summed, and all else is that of the heaviest row. A filter scales a loop's times by the share
// of its samples that pass, and leaves its rates as they were over the whole run.
#pragma once

#include "analysis/loops/limits.h"
#include "query/query.h"

struct hot_loops {
    VECTOR(struct hot_loop) rows; // By `own_s`, the heaviest first.
    bool estimated;               // A filter has scaled the times.
};

// The result borrows from the query.
void hot_loops_init(struct hot_loops *loops, struct query *query);
void hot_loops_deinit(struct hot_loops *loops); // Suits SCOPED.

// Whether the loop's own code has a part in its time that is worth a line of text.
static inline bool hot_loop_is_notable(const struct hot_loop *loop)
{
    return loop->share >= 0.005 && loop->limit != LIMIT_INNER_LOOPS;
}
