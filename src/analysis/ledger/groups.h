// Thread time as a tree, grouped by any of region, caller, duration class, thread, function, rank
// and state.
//
// Each instant of a thread is in one leaf, under its innermost region, so the levels sum. The
// ledger answers exactly; a function or a duration class needs samples to split its totals.
#pragma once

#include "analysis/ledger/calls.h"
#include "analysis/ledger/regions.h"

enum group_by {
    BY_REGION,
    BY_CALLER,
    BY_DURATION,
    BY_THREAD,
    BY_FUNCTION,
    BY_RANK,
    BY_STATE,
    GROUP_BY_COUNT
};
extern const char *const group_by_names[GROUP_BY_COUNT];

struct group_order {
    enum group_by levels[GROUP_BY_COUNT];
    int count;
};

// Takes a list such as "region,thread".
struct error *group_order_parse(const char *list, struct group_order *ret);

// How one level of the tree sorts facts into groups, and what it calls them. The page gets these.
struct group_level {
    struct grouping grouping;
    size_t map_size;
    VECTOR(const char *) labels; // By key.
    bool in_key_order;           // Otherwise the group with most time comes first.
    int32_t last_key;            // This group comes after all others; may be NO_ID.
};

// The result borrows from the query.
void group_level_init(struct group_level *level, enum group_by by, struct query *query,
                      const struct regions *regions);
void group_level_deinit(struct group_level *level); // Suits SCOPED.

struct group_request {
    struct group_order order;
    struct duration_limits durations;
    enum call_family family; // Whose time to group.
    size_t limit;            // Of rows; 0 for none.
    double least_share;      // A group with less of its outermost group's time has no row.
};

struct time_group {
    int depth;
    const char *labels[GROUP_BY_COUNT]; // Its ancestors' and, at `depth`, its own.
    double time_s, share;               // The share is of all groups of depth 0 together.
    struct account account;
};

struct time_groups {
    struct group_order order;
    VECTOR(struct time_group) rows; // Each is followed by its own groups.
    size_t left_out;                // By the limit.
    bool sampled;                   // Samples split the time, so the accounts have nothing else.
    bool estimated;
};

// The result borrows from the query.
void time_groups_init(struct time_groups *groups, struct query *query,
                      struct group_request request);
void time_groups_deinit(struct time_groups *groups); // Suits SCOPED.
