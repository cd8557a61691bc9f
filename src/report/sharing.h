// The data that threads fight over, as tables and as JSON.
#pragma once

#include "analysis/sharing.h"
#include "report/json.h"

// A row for each variable.
struct table *report_sharing(struct document *document, const struct sharing *sharing);
// One variable's cache line: each offset with its thread and its line of source.
struct table *report_shared_accesses(struct document *document, const struct shared_data *data);
// The same for all variables in one table.
struct table *report_all_shared_accesses(struct document *document, const struct sharing *sharing);

json_t *json_from_sharing(struct query *query);
