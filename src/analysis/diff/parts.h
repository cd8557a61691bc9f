// The parts of a diff that have files of their own. They leave the verdicts to diff.c.
#pragma once

#include "analysis/diff/diff.h"

// Pairs regions by function and directive, whatever their lines.
void diff_match_regions(struct diff *diff);
void diff_describe_setup(struct diff_run *run, struct query *query, const struct regions *regions,
                         const struct timing *timing);
void diff_find_cautions(struct diff *diff);
