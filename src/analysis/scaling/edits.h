// The edits that `tune --build` tries: the findings' rewritten lines, and changes to the directives
// of hot regions. editor.h makes them.
#pragma once

#include "analysis/advice/costs.h"
#include "analysis/advice/findings.h"
#include "analysis/scaling/tuning.h"

// `is_editable` is by the profile's file row. The candidates' texts are in `pool`.
void edits_propose(struct summary *summary, const struct costs *costs,
                   const struct findings *findings, const bool *is_editable, struct pool *pool,
                   candidate_list *ret);
