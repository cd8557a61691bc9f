// Means of repeated measurements, and how far they can be trusted.
#pragma once

#include <stddef.h>

// Sums over repeated measurements. One that is never added counts as 0.
struct moments {
    double sum, squares;
};

static inline void moments_add(struct moments *moments, double value)
{
    moments->sum += value;
    moments->squares += value * value;
}

// Student's t for a two-sided 95% interval. The degrees of freedom need not be whole.
double t_quantile(double freedom);
// The 95% margin of the difference of two means, by Welch's method, which lets the two vary by
// different amounts. NAN unless both counts are 2 or more.
double welch_margin(struct moments a, size_t a_count, struct moments b, size_t b_count);
