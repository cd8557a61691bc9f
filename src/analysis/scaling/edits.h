// The edits that `tune --build` tries: the findings' rewritten lines, and changes to the directives
// of hot regions. An edit replaces as few bytes as it can, so the file keeps its line ends,
// indentation, comments and continuation lines, and several edits of one directive combine.
#pragma once

#include "analysis/advice/costs.h"
#include "analysis/advice/findings.h"
#include "analysis/scaling/tuning.h"

// `is_editable` is by the profile's file row. The candidates' texts are in `pool`.
void edits_propose(struct summary *summary, const struct costs *costs,
                   const struct findings *findings, const bool *is_editable, struct pool *pool,
                   candidate_list *ret);
// The file's text with the choice's edits.
const char *edits_apply(const struct choice *choice, const struct file_row *file,
                        struct pool *pool);
