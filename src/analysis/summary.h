// Everything that the summary says about a run, as the analyses that it comes from.
#pragma once

#include "analysis/audit/audit.h"
#include "analysis/code/totals.h"
#include "analysis/ledger/histograms.h"

// It must not move, since its parts point at each other.
struct summary {
    struct query query;
    struct regions regions; // Across ranks.
    struct timing timing;
    struct threads threads;
    struct histograms histograms;
    struct audit audit;
    bool has_region_details;
};

void summary_init(struct summary *summary, const struct filter *filter, struct bands bands);
void summary_deinit(struct summary *summary); // Suits SCOPED.

// Its regions, with their details at the default limits of durations.
const struct regions *summary_detailed_regions(struct summary *summary);
// The functions by their own CPU time. The result borrows from the summary.
void summary_hot_functions(struct summary *summary, struct code_totals *ret);
