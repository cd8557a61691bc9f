// The tables of `diff`.
#pragma once

#include "analysis/diff/diff.h"
#include "report/table/table.h"

// A table has at most `limit` rows (0 for any number), none under `threshold` of its sum.
void report_diff(struct document *document, const struct diff *diff, int limit, double threshold);
