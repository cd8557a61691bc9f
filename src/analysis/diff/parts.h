// What setup.c does for the rest of a diff: it describes what each run was made with, and warns
// where two sides are unfit to compare.
#pragma once

#include "analysis/diff/diff.h"

void diff_describe_setup(struct diff_run *run, struct query *query, const struct regions *regions,
                         const struct timing *timing);
void diff_find_cautions(struct diff *diff);
