// The part of the profile's ledger that passes the filters. Every ledger analysis starts here.
//
// The ledger knows neither time nor stacks. Under --from, --to, --focus or --ignore each entry is
// scaled by the share of its snapshots or samples that pass, and all figures become estimates.
#pragma once

#include "analysis/code/call_tree.h"
#include "analysis/ledger/account.h"
#include "analysis/ledger/process_tree.h"

// What is left of one ledger row.
struct booking {
    const struct ledger_row *row;
    row_id region; // Or the serial site.
    double share;  // By which to scale the row's counts and hold time.
    double nested_s, absent_s;
    double agent_cost_s; // The profiler's own part of the account, shared out by calls.
    struct account account;
};

struct ledger {
    const struct profile *profile;
    const struct filter *filter;
    struct call_tree *tree; // Made on demand: use ledger_tree.
    VECTOR(struct booking) bookings;
    struct process_tree process_tree;
    bool estimated;
    int rank_count; // The runs that pass the filters.

    // By row id.
    double *region_shares; // Of a region's or serial site's time.
    double *sample_shares;
    row_id *outer_regions; // The region or serial site that a region was opened in, or NO_ID.
    bool *measured;        // The process has a ledger that saw whatever OpenMP it ran.
    bool *counted;         // The thread counts in efficiency and histograms.

    struct pool pool; // Also holds the strings of the analyses that are made from this.
};

void ledger_init(struct ledger *ledger, const struct filter *filter);
void ledger_deinit(struct ledger *ledger); // Suits SCOPED.
struct call_tree *ledger_tree(struct ledger *ledger);

// The share of all thread time that the filters took away.
double ledger_filtered_share(const struct ledger *ledger);
// Whether the run has a lead process that passes the filters.
bool ledger_keeps_run(const struct ledger *ledger, const struct run_row *run);
// The rank of the process, or -1.
int32_t ledger_rank_of(const struct ledger *ledger, row_id process);

// The span of the run that the process is part of.
const struct run_span *ledger_span_of(const struct ledger *ledger, row_id process);
// Whether the process opened a region or leads its run, as opposed to being a helper.
bool ledger_is_main(const struct ledger *ledger, row_id process);
// Whether the thread's work counts for the command: it is in a team, or is any thread of a helper.
bool ledger_takes_part(const struct ledger *ledger, row_id thread);
// The part of a booking's `work` that is useful work, as an account with no other state. Waiting
// for a child is left out, as is a helper's time while it is blocked or runs beside a main process.
struct account ledger_useful_work(const struct ledger *ledger, const struct booking *booking);

// A count of the profile's, scaled. NAN if it was not measured.
double scaled_count(int64_t count, double share);
// The source function that a sample fell in, or the label of its state.
const char *sampled_function_name(const struct call_tree *tree, const struct sample_row *sample);
