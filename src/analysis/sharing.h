// The data that threads fight over, under a filter.
//
// The profile has a row for each variable and region. Here the rows of one variable are joined.
// Its time is that of its samples that pass the filter, so the times sum to about the part
// `contended` of work. Who uses which bytes is always that of the whole run, since a fight has two
// sides.
#pragma once

#include "base/keyed.h"
#include "query/places.h"
#include "query/query.h"

// One thread's accesses to one offset, from one line of source.
struct shared_access {
    const char *variable; // "" if unknown.
    int32_t offset, size;
    int32_t thread, rank; // As the other views number them.
    bool writes, is_atomic;
    struct source_location place; // The innermost outside system headers, if `is_in_own_code`.
    bool is_in_own_code;
    row_id location;
    double time_s;
};

struct shared_data {
    const char *variable; // "" if unknown.
    bool is_true;
    int32_t lines; // The most in any one region.
    int32_t threads, writers;
    double time_s, share;                  // Thread time, and its share of all work.
    VECTOR(struct shared_access) accesses; // By offset and thread.
    int32_t id;                            // See `sharing_id_of`.
};

struct sharing {
    VECTOR(struct shared_data) rows; // The heaviest first.
    const struct profile *profile;
    int32_t *ids; // By the profile's row.
};

// The result borrows from the query.
void sharing_init(struct sharing *sharing, struct query *query);
void sharing_deinit(struct sharing *sharing); // Suits SCOPED.

// The `id` of the data for which a sample waits; NO_ID if there are none.
int32_t sharing_id_of(const struct sharing *sharing, const struct weight *weight);
// The write to the bytes that take the most time; NULL if no write was stored.
const struct shared_access *shared_data_main_write(const struct shared_data *data);
