// Estimates a loop's figures from what single samples saw. Each gives NAN if they do not tell, and
// may reorder its list.
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

static const double MOST_EVEN_SPREAD = 1.15; // Of a loop's longest run over its mean one.

typedef VECTOR(double) measurements;

struct thread_address {
    int32_t thread;
    double address;
};

typedef VECTOR(struct thread_address) thread_addresses;

void add_if_known(measurements *list, double value);
double median_of(measurements *list);

// The passes of a mean run: from the lengths of the runs that were sampled, or from the samples'
// distances to an end of theirs.
double mean_passes(const measurements *seen);
double estimate_passes(measurements *distances, bool *ret_even);
// Whether, by those lengths, a few runs are far longer than most.
bool has_far_longer_runs(measurements *seen);

// The bytes that all the addresses are spread over.
double estimate_span(measurements *addresses);
// The bytes within which one thread's addresses move about. `seen` is in the order of time.
double estimate_range(const thread_addresses *seen);
