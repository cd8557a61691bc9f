// Builds a profile of one process from stacks that are written as text.
#pragma once

#include "analysis/code/totals.h"
#include "base/index.h"
#include "protocol/arena.h"
#include "query/query.h"

enum { SKETCH_SERIAL_SITE, SKETCH_REGION_SITE };

struct sketch {
    struct profile *profile;
    struct index functions;
    // Set by `sketch_weigh`.
    struct filter *filter;
    struct query query;
    struct call_tree *tree; // The query's.
    struct weights weights; // A shallow copy of the query's.
    struct pool pool;
};

// The threads live for ten seconds, in buckets of one, and have ids from 100.
void sketch_init(struct sketch *sketch, int threads);
void sketch_deinit(struct sketch *sketch);

// Adds 100 samples a second of user time on thread 0, in serial work; the caller may change that.
// Frames go outermost first, parted by blanks: [+][KIND!]NAME[:LINE]. "+" is inlined, and KIND is
// one of sys, rt, agent, mark, par and task. A directive is on line 50, a declaration on line 1.
struct sample_row *sketch_sample(struct sketch *sketch, const char *frames, double seconds);

void sketch_weigh(struct sketch *sketch, enum measure_kind kind, struct filter_options options);
// The row of that name after the last weighing; zeroed if there is none.
struct code_total sketch_total(struct sketch *sketch, enum code_grouping grouping,
                               const char *name);
// The readable stack of the first weight, outermost frame first and parted by ";".
const char *sketch_first_stack(struct sketch *sketch);

#define assert_close(a, b) assert_float_equal(a, b, 1e-5)
