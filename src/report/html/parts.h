// The parts of the page's data, as page/types.d.ts describes them. Each gives a new reference.
#pragma once

#include "analysis/scaling/scaling.h"
#include "analysis/summary.h"
#include "report/html/payload.h"

// The measures by which the page weighs code.
enum { PAGE_MEASURE_COUNT = 4 };
extern const enum measure_kind page_measures[PAGE_MEASURE_COUNT];

// All that the table model holds, for reading as well as for scripts.
json_t *page_table(const struct table *table);
json_t *page_document(const struct document *document);
json_t *page_texts(const char *const *texts, size_t count);
json_t *page_numbers(const double *numbers, size_t count);
json_t *page_place(const struct source_location *place);

// The states, the grid's columns and its signals.
json_t *page_vocabulary(void);
json_t *page_overview(struct summary *summary);
json_t *page_findings(const struct findings *findings);
json_t *page_loops(struct summary *summary);
json_t *page_sharing(struct summary *summary);
json_t *page_audit(struct summary *summary);
json_t *page_offload(struct summary *summary);
// These need the regions' details.
json_t *page_regions(struct summary *summary);
json_t *page_calls(struct summary *summary);
json_t *page_timeline(struct payload *payload, struct summary *summary);
json_t *page_facts(struct payload *payload, struct summary *summary);
// Weighing adds nodes to the call tree, so this comes after all the other parts.
json_t *page_code(struct payload *payload, struct summary *summary);
// The instructions of the functions that weigh most.
json_t *page_listings(struct payload *payload, struct query *query);
json_t *page_scaling(const struct scaling *scaling);
// What `ompscope tune` left beside the profile. Gives NULL unless the profile is its baseline.
struct error *page_read_tuning(const char *profile_path, json_t **ret);
