// Findings and what-if forecasts, as text, as tables and as JSON.
#pragma once

#include "analysis/advice/findings.h"
#include "analysis/advice/what_if.h"
#include "report/json.h"
#include "report/table/table.h"

// Such as "may save", which tells how sure the gain is.
const char *finding_gain_verb(const struct finding *finding);

// The first three, for the summary: each starts at column `indent`, the first after "Findings".
void findings_write_brief(const struct findings *findings, const struct output *out, int indent);
// All of them, each with its source line, evidence and remedy.
void findings_write_text(const struct findings *findings, const struct output *out);
// As a compiler's diagnostics, which editors and CI services read. Nothing if there are none.
void findings_write_diagnostics(const struct findings *findings, FILE *file);
// The table "findings".
struct table *report_findings(struct document *document, const struct findings *findings);
// The array `findings[]`, as a new reference.
json_t *json_from_findings(const struct findings *findings);

// The table "what_if", unless the profile has no region.
void report_what_if(struct document *document, const struct what_if *what_if);
