// The summary: one screen about a run, as `record` prints it at the end and `summary` on request.
#pragma once

#include "analysis/summary.h"
#include "report/table/table.h"

// Unless `path` is NULL, the last line names it.
void summary_write_text(struct summary *summary, const struct output *out, const char *path);
// The audit's warnings alone, each starting with `prefix`.
void summary_write_warnings(const struct audit *audit, const struct output *out,
                            const char *prefix);
// The same content as tables, for CSV and JSON.
void report_summary(struct document *document, struct summary *summary);
