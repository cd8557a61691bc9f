// What each sample row stands for by one measure, before any filter, and what no sample explains.
#pragma once

#include "analysis/code/weights.h"

struct remainder {
    row_id thread;
    const char *label;
    double value;
};

struct estimates {
    double *values; // By sample row; 0 where the measure does not apply.
    VECTOR(struct remainder) remainders;
    bool measured;
};

void estimates_init(struct estimates *estimates, const struct profile *profile,
                    struct measure measure);
void estimates_deinit(struct estimates *estimates); // Suits SCOPED.

// The variance of a row's value, taking its samples as independent and equally heavy.
static inline double estimate_variance(const struct sample_row *sample, double value)
{
    return value * value / (double)GREATER(sample->count, 1);
}
