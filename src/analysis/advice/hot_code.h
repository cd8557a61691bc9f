// The program's own functions and lines, ranked by whatever samples a rule picks.
//
// A finding must name code that the user can edit. So a sample in a system library or header counts
// for the innermost frame outside them, and a region's body counts for the function around it.
#pragma once

#include "analysis/advice/source.h"
#include "analysis/ledger/library_locks.h"

struct hot_spot {
    const char *function;
    double value_s;           // Its self time, with the system code that it calls; mean over ranks.
    int32_t node;             // Its heaviest stack, in the query's tree.
    const char *library_call; // What that stack called in a system library; "" if nothing.
    row_id site;              // Where the ledger was for that stack.
    double node_s;            // The weight by which that stack was chosen.
};

struct hot_code {
    VECTOR(struct hot_spot) functions, lines; // Heaviest first.
    double total_s, samples;
};

// Gives the factor by which a sample counts; 0 leaves it out. It never gets a remainder.
typedef double weight_picker(const struct weight *weight, const void *context);

// The result borrows from the query.
void hot_code_init(struct hot_code *hot, struct query *query, enum measure_kind measure,
                   weight_picker *pick, const void *context);
// The same for time inside libraries, which counts for the calling line even if the library is not
// one of the system's.
void hot_callers_init(struct hot_code *hot, struct query *query, enum measure_kind measure,
                      weight_picker *pick, const void *context);
void hot_code_deinit(struct hot_code *hot); // Suits SCOPED.

// Such as "parse (61%), hash (20%)"; "" if there are no samples.
const char *hot_code_list(const struct hot_code *hot, struct pool *pool);

// Whether it is a sample of the program's own work.
bool weight_is_work(const struct weight *weight);
// The same outside regions, on a team thread of a main process.
bool weight_is_serial_work(struct query *query, const struct weight *weight);
// Whether it fell in the program or its libraries, and not in the runtime or the agent.
bool weight_is_in_own_code(struct query *query, const struct weight *weight);
