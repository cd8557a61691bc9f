// Sums by key, in order of the keys' arrival. A zeroed tally is empty.
#pragma once

#include "base/index.h"

struct tally {
    struct index keys;
    VECTOR(double) sums;
};

// Gives the key's new sum.
double tally_add(struct tally *tally, const void *key, size_t size, double value);
void tally_deinit(struct tally *tally); // Suits SCOPED.
