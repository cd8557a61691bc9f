// The options that the ledger's views share, and the grouped table that any of them can give.
#pragma once

#include "analysis/ledger/groups.h"
#include "analysis/ledger/histograms.h"
#include "cli/code_view.h"

extern const struct option_group rows_group;     // --limit, --all
extern const struct option_group grouping_group; // --group, --durations
extern const struct option_group bands_group;    // --target, --bands

struct ledger_options {
    const struct invocation *call; // For a command's own options.
    size_t limit;                  // Of a table's rows; SIZE_MAX for none.
    bool for_reading;
    struct group_order order; // Empty without --group.
    struct duration_limits durations;
    struct bands bands;
};

// Reads whichever of those groups the command has, then opens the view.
struct error *ledger_view_open(struct view *view, struct invocation *call,
                               struct ledger_options *options);

// Runs a command whose tables `fill` adds. With --group, the family's time is grouped instead.
struct error *ledger_view_run(struct invocation *call, enum call_family family,
                              void (*fill)(struct document *document, const struct filter *filter,
                                           const struct ledger_options *options));
