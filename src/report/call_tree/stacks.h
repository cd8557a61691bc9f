// The table of `stacks`: whole stacks, with the source line of each frame.
#pragma once

#include "query/samples.h"
#include "report/table/table.h"

struct stacks_options {
    int limit;        // Of the heaviest; 0 for none.
    double threshold; // The least share that one of those must have.
    int random;       // If not 0, how many to draw instead.
    uint64_t seed;
    bool fold_recursion;
};

void report_stacks(struct document *document, const struct weights *weights,
                   const struct filter *filter, const struct stacks_options *options);
