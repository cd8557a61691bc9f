// Fits sampled blame to the ledger: samples say which code was to blame, the ledger how much
// waiting there was.
#pragma once

#include "query/estimates.h"

// Scales the values and adds remainders, so that they sum to each process's waiting.
void blame_fit_to_ledger(struct estimates *estimates, const struct profile *profile,
                         enum measure_kind kind);
