// The options that the ledger's views share, and the grouped table that any of them can give.
#pragma once

#include "analysis/ledger/groups.h"
#include "analysis/ledger/histograms.h"
#include "cli/code_view.h"

extern const struct option_group rows_group;     // --limit, --all
extern const struct option_group grouping_group; // --group, --durations
extern const struct option_group bands_group;    // --target, --bands

struct ledger_options {
    size_t limit; // Of a table's rows; SIZE_MAX for none.
    bool for_reading;
    struct group_order order; // Empty without --group.
    struct duration_limits durations;
    struct bands bands;
};

// Reads whichever of those groups the command has, then opens the view.
struct error *ledger_view_open(struct view *view, struct invocation *call,
                               struct ledger_options *options);
// Prints the view that --group asks for.
struct error *ledger_view_print_groups(struct view *view, struct invocation *call,
                                       const struct ledger_options *options,
                                       enum call_family family);
