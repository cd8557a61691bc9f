// Findings about regions that have several callers.
//
// The rules judge each caller of a region on its own, since the sum of two opposite slopes looks
// like no slope at all. What they report is held back here. When all rules have run, the reports of
// one cause at one place become a finding for each caller if a few callers have nearly all of the
// gain, and one finding for all of them otherwise. So no cause is lost by being split.
#pragma once

#include "analysis/advice/costs.h"
#include "analysis/advice/small_losses.h"

struct caller_report {
    const struct region_cost *cost;
    struct finding finding;
};

typedef VECTOR(struct caller_report) caller_reports;

// Sorts the reports, and appends what they come to to `ret`. `findings` tells what would be shown.
void join_callers(struct findings *findings, const struct costs *costs, caller_reports *reports,
                  finding_list *ret);
