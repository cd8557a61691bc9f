// Keeps the number of distinct stacks, and of sums of samples, within their budgets.
//
// Some programs, such as interpreters and tree searches, show new stacks for as long as they run.
// So light sums that have the same thread, site, state and innermost address are put in batches.
// One of each batch is drawn, with a chance in proportion to its weight, and takes the weight of
// them all. Self times stay exact. Every caller's total stays right on average, and its margin
// grows to match, since only the samples that were kept are counted.
#pragma once

#include "model/gather/samples.h"

// Whether the store has outgrown the budgets.
bool subsampling_is_due(const struct sample_store *store);
// `sums` is all of the model's sums, as a plain vector. Leaves fewer of them, some perhaps with
// equal keys, and frees the stacks that nothing refers to any more, which renumbers the rest.
void subsample(struct model *model, tallies *sums);
