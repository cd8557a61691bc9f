// The table of `top`: code by self and total.
#pragma once

#include "analysis/code/totals.h"
#include "report/table/table.h"

struct top_options {
    enum code_grouping grouping;
    bool by_total;
    int limit;        // 0 for none.
    double threshold; // The least share that a row's total must have.
    bool breakdown;   // Rows are followed by their parts, which suits people and not scripts.
};

void report_top(struct document *document, const struct weights *weights,
                const struct top_options *options);
