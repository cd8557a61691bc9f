// The program's own functions and lines, ranked by whatever samples a rule picks.
#pragma once

#include "analysis/advice/source.h"
#include "analysis/ledger/ledger.h"

struct hot_spot {
    const char *function;
    double value_s;           // Its self time, with the system code that it calls; mean over ranks.
    int32_t node;             // Its heaviest stack, in the ledger's tree.
    const char *library_call; // What that stack called in a system library; "" if nothing.
    double node_s;
};

struct hot_code {
    VECTOR(struct hot_spot) functions, lines; // Heaviest first.
    double total_s;
};

// Gives the seconds that a sample row counts for; 0 leaves it out.
typedef double sample_picker(const struct sample_row *sample, const void *context);

// The result borrows from the ledger.
void hot_code_init(struct hot_code *hot, struct ledger *ledger, sample_picker *pick,
                   const void *context);
void hot_code_deinit(struct hot_code *hot); // Suits SCOPED.

// Such as "parse (61%), hash (20%)"; "" if there are no samples.
const char *hot_code_list(const struct hot_code *hot, struct pool *pool);
// The function that a sample counts for.
const char *hot_function_of(struct ledger *ledger, const struct sample_row *sample);
struct spot spot_of_node(struct ledger *ledger, int32_t node);

// Whether the sample is of time in the program's own work, on a CPU or blocked.
bool sample_is_work(const struct sample_row *sample);
// The same outside regions, on a team thread of a main process.
bool sample_is_serial_work(const struct ledger *ledger, const struct sample_row *sample);
// Whether it fell in the program or its libraries, and not in the runtime or the agent.
bool sample_is_in_own_code(struct ledger *ledger, const struct sample_row *sample);
