// Histograms of durations, and the classes Fast, Good and Slow.
#pragma once

#include "profile/profile.h"

enum duration_class { DURATION_FAST, DURATION_GOOD, DURATION_SLOW, DURATION_CLASS_COUNT };

extern const char *const duration_class_names[DURATION_CLASS_COUNT];

// Fast is below the first, Slow above the second. Zeroed limits ask for each region's defaults.
struct duration_limits {
    double fast_s, slow_s;
};

struct duration_bucket {
    double from_s, to_s;
    double count, total_s;
};

// A zeroed histogram is empty. Its buckets are in order of duration.
struct durations {
    VECTOR(struct duration_bucket) buckets;
    double count, total_s;
};

void durations_deinit(struct durations *durations);
void durations_add(struct durations *durations, const struct duration_row *row, double share);
// Joins neighbouring buckets into about `most`, but not across `limits`, which may be NULL.
// The caller releases `ret`.
void durations_coarsen(const struct durations *durations, size_t most,
                       const struct duration_limits *limits, struct durations *ret);
// The mean of the bucket that holds this share, from 0 to 1, of the count; NAN if there is none.
double durations_quantile(const struct durations *durations, double share);

// Gives `wanted`, or else divides the span from the shortest to the longest as 20:40:20.
struct duration_limits duration_limits_for(struct duration_limits wanted, double shortest_s,
                                           double longest_s);
// A bucket's instances are in the class of their mean.
enum duration_class duration_class_of(struct duration_limits limits,
                                      const struct duration_bucket *bucket);
// The bucket nearest to a duration; NULL if there is none.
const struct duration_bucket *durations_find(const struct durations *durations, double duration_s);
