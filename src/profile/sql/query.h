// Runs a user's SQL over a profile. It works on a copy in memory, made from rows that were checked,
// so nothing in the profile's file is run and no file can be changed.
#pragma once

#include "profile/profile.h"

enum query_type { QUERY_NULL, QUERY_INTEGER, QUERY_REAL, QUERY_TEXT };

struct query_value {
    enum query_type type;
    double number;    // NAN unless it is a number.
    const char *text; // Any value as SQL would print it; NULL for NULL.
};

// A zeroed result is empty.
struct query_result {
    struct pool pool;
    VECTOR(const char *) columns;
    VECTOR(struct query_value) values; // Row by row.
};

void query_result_deinit(struct query_result *result);
// `sql` is one statement that only reads. An error is about that statement.
struct error *profile_query(const struct profile *profile, const char *sql,
                            struct query_result *result);
