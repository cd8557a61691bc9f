// Runs a user's SQL over a profile: in its file if that has today's schema, and otherwise in a copy
// in memory. The views are always this release's, and no file can be changed.
#pragma once

#include "profile/profile.h"

enum sql_type { SQL_NULL, SQL_INTEGER, SQL_REAL, SQL_TEXT };

struct sql_value {
    enum sql_type type;
    double number;    // NAN unless it is a number.
    const char *text; // Any value as SQL would print it; NULL for NULL.
};

// A zeroed result is empty.
struct sql_result {
    struct pool pool;
    VECTOR(const char *) columns;
    VECTOR(struct sql_value) values; // Row by row.
};

void sql_result_deinit(struct sql_result *result);
// `sql` is one statement that only reads. An error is about that statement.
struct error *sql_run(const struct profile *profile, const char *sql, struct sql_result *result);
