// Findings as text, as a table and as JSON.
#pragma once

#include "analysis/advice/findings.h"
#include "report/json.h"

// The first three, for the summary: each starts at column `indent`, the first after "Findings".
void findings_write_brief(const struct findings *findings, const struct output *out, int indent);
// All of them, each with its source line, evidence and remedy.
void findings_write_text(const struct findings *findings, const struct output *out);
// The table "findings".
struct table *report_findings(struct document *document, const struct findings *findings);
// The array `findings[]`, as a new reference.
json_t *json_from_findings(const struct findings *findings);
