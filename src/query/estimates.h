// What each sample row stands for by one measure, before any filter, and what no sample explains.
#pragma once

#include "query/samples.h"

struct remainder {
    row_id thread;
    int32_t entry; // NO_ID if only its thread is known.
    const char *label;
    double value;
};

struct estimates {
    double *values;   // By sample row; 0 where the measure does not apply.
    int32_t *entries; // By sample row, for MEASURE_TIME; else NULL.
    VECTOR(struct remainder) remainders;
    bool measured;
};

// `facts` may be NULL unless the measure is MEASURE_TIME.
void estimates_init(struct estimates *estimates, const struct profile *profile,
                    const struct facts *facts, struct measure measure);
void estimates_deinit(struct estimates *estimates); // Suits SCOPED.

// The variance of a row's value, taking its samples as independent and equally heavy.
static inline double estimate_variance(const struct sample_row *sample, double value)
{
    return value * value / (double)GREATER(sample->count, 1);
}
