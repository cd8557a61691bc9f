// The hot loops as tables and as JSON.
#pragma once

#include "analysis/loops/hot_loops.h"
#include "report/json.h"

// These list the first `limit` loops. Tables that are `for_reading` leave out those with next to no
// time of their own.
struct loop_choice {
    const struct hot_loops *loops;
    size_t limit;
    bool for_reading;
};

struct table *report_loops(struct document *document, struct loop_choice choice);
struct table *report_loop_accesses(struct document *document, const struct profile *profile,
                                   struct loop_choice choice);
struct table *report_roofs(struct document *document, const struct query *query);

// For people: each loop's verdict, with its accesses under it.
void loops_write_verdicts(const struct profile *profile, struct loop_choice choice,
                          const struct output *out);
// Such as "256-bit vectors, 1,024 trips, 0.31 ns an iteration".
const char *loop_facts_text(struct pool *pool, const struct hot_loop *loop);
// Such as "reads b, 4,096 bytes a step".
const char *loop_access_text(struct pool *pool, const struct loop_access_row *access);

// What to look at in a run that has no finding.
const char *loops_next_step(struct pool *pool, const struct hot_loops *loops);

// Sets "loops" and "roofs".
void json_add_loops(json_t *root, struct query *query);
