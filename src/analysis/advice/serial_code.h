// The code outside regions, divided among the loops that hold its time.
//
// A sample belongs to the outermost loop around it that holds no region and that could be shared
// out for all that is known. If there is none it belongs to the innermost, and outside loops to its
// function. The ledger gives the total time, and the samples only each piece's share.
#pragma once

#include "analysis/advice/loop_evidence.h"

struct serial_piece {
    struct source_location place;
    struct known_loop loop;      // Its `source` is NULL if the piece is a function.
    struct known_loop innermost; // The one around the heaviest stack.
    int32_t node;                // That stack; NO_ID for time that has no samples.
    double node_s;
    double running_s, blocked_s;
};

struct serial_code {
    VECTOR(struct serial_piece) pieces;
    int32_t *piece_of_node; // By node of the query's tree, for those of serial samples.
};

// `running_s` and `blocked_s` are the times to divide.
void serial_code_init(struct serial_code *code, struct advisor *advisor, double running_s,
                      double blocked_s);
void serial_code_deinit(struct serial_code *code); // Suits SCOPED.

// Whether it is a sample of the program's serial code that no other finding has explained.
bool weight_is_unclaimed_serial(const struct advisor *advisor, const struct weight *weight);
// Sentences on why the loop cannot be shared out as it is, and what to do; NULL if none is known.
const char *serial_loop_obstacle(struct advisor *advisor, const struct known_loop *loop);
