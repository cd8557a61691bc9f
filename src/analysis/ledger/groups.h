// Thread time as a tree, grouped by any of region, duration class, thread, function, rank and
// state.
//
// Each instant of a thread is in one leaf, under its innermost region, so the levels sum. The
// ledger answers exactly; a function or a duration class needs samples to split its totals.
#pragma once

#include "analysis/ledger/calls.h"
#include "analysis/ledger/regions.h"

enum ledger_grouping {
    BY_REGION,
    BY_DURATION,
    BY_THREAD,
    BY_FUNCTION,
    BY_RANK,
    BY_STATE,
    GROUPING_COUNT
};

extern const char *const grouping_names[GROUPING_COUNT];

struct group_order {
    enum ledger_grouping levels[GROUPING_COUNT];
    int count;
};

struct group_request {
    struct group_order order;
    struct duration_limits durations;
    enum call_family family; // Whose time to group.
    size_t limit;            // Of rows; 0 for none.
    double least_share;      // A group with less of its outermost group's time has no row.
};

struct ledger_group {
    int depth;
    const char *labels[GROUPING_COUNT]; // Its ancestors' and, at `depth`, its own.
    double time_s, share;               // The share is of all groups of depth 0 together.

    struct account account;
};

struct groups {
    struct group_order order;
    VECTOR(struct ledger_group) rows; // Each is followed by its own groups.
    size_t left_out;                  // By the limit.
    bool estimated;
};

// Takes a list such as "region,thread".
struct error *group_order_parse(const char *list, struct group_order *ret);
// The result borrows from the ledger.
void groups_init(struct groups *groups, struct ledger *ledger, struct group_request request);
void groups_deinit(struct groups *groups); // Suits SCOPED.
