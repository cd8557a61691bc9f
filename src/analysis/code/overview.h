// Every clock and blame side by side for each function, as `export json` and the page give them.
#pragma once

#include "analysis/code/totals.h"
#include "query/query.h"

// A figure that the profile cannot give is NAN.
struct function_overview {
    struct code_total cpu; // Its amounts are zero for a function that was only seen blocked.
    double blocked_s, idle_blame_s, lock_blame_s; // With callees.
};

struct code_overview {
    VECTOR(struct function_overview) functions; // Largest self first.
    struct code_totals constructs;              // CPU time of the parallel and task bodies alone.
    struct code_totals lines;                   // CPU time of the lines that are known.
};

// The result borrows from the query.
void code_overview_init(struct code_overview *overview, struct query *query);
void code_overview_deinit(struct code_overview *overview); // Suits SCOPED.
