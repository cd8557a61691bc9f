// Chooses the functions whose machine code is studied for loops, sharing and spinning.
//
// Decoded code takes some 400 times its size in memory, and every rank of a node pays that at once.
// So there is a budget, which goes to the functions with the most work for their size.
#pragma once

#include "base/keyed.h"
#include "model/naming/naming.h"

struct build;

struct own_function {
    row_id module;
    uint64_t start, size;
    double share; // Of the run's samples in `work`, with its callees.
    bool is_chosen;
};

typedef KEYED(struct own_function) own_functions; // By module and start.

// Call it after build_samples.
void decoding_choose(struct build *build);
// Whether the location is in the program's own code, and not in a runtime or a system library.
bool decoding_is_own(const struct profile *profile, row_id location);
// The code of the function around an address. NULL unless it was chosen, has at least that share of
// the work, and can be read.
struct machine_code *decoding_code_at(struct build *build, struct naming_address at,
                                      double least_share);
