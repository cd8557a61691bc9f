// The tables of the `audit` view.
#pragma once

#include "analysis/audit/comparison.h"
#include "analysis/summary.h"
#include "report/table/table.h"

// Each thread's samples beside the kernel's figures.
struct table *report_sampling(struct document *document, const struct summary *summary);
// One function's time on each thread.
struct table *report_comparison(struct document *document, const struct summary *summary,
                                const struct comparison *comparison, const char *function);
struct table *report_placement(struct document *document, const struct summary *summary);
// The machine and the settings in force, of the first rank that passes the filters.
struct table *report_machine(struct document *document, const struct summary *summary);
struct table *report_problems(struct document *document, const struct audit *audit);
struct table *report_verdict(struct document *document, const struct audit *audit,
                             const struct comparison *comparison);
