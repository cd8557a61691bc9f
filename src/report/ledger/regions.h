// The tables of the `regions` view.
#pragma once

#include "analysis/ledger/regions.h"
#include "report/table/table.h"

// One row for each region.
struct table *report_regions(struct document *document, struct query *query,
                             const struct regions *regions);

enum region_detail {
    DETAIL_CONSTRUCTS,
    DETAIL_CALLERS,
    DETAIL_STATES,
    DETAIL_POSITIONS,
    DETAIL_DURATIONS,
    DETAIL_CLASSES,
    DETAIL_SLOWEST,
    DETAIL_SPAN,
    DETAIL_COUNT
};

// Which regions a table of details is about. They need their details added.
struct region_choice {
    const struct region *first;
    size_t count;
    bool for_reading; // Leaves out rows that say nothing.
};

struct table *report_region_detail(struct document *document, enum region_detail detail,
                                   struct region_choice choice);
