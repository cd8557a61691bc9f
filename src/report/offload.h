// What target constructs did with devices, as tables and as JSON.
#pragma once

#include "analysis/offload.h"
#include "report/json.h"

struct table *report_offload(struct document *document, const struct offload *offload);
// One row with the sums of all constructs.
struct table *report_offload_total(struct document *document, const struct offload *offload);
// The transfers of each construct, by variable.
struct table *report_offload_variables(struct document *document, const struct offload *offload);
struct table *report_devices(struct document *document, const struct query *query,
                             const struct offload *offload);
// One line for the summary; "" for a program without target constructs.
const char *offload_summary_text(struct pool *pool, const struct offload *offload);

// Sets `offload` and `devices`.
void json_add_offload(json_t *root, struct query *query);
