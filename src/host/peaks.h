// Measures the most that a set of CPUs can do together, with one thread bound to each.
//
// A measurement takes a few milliseconds, or as long as it takes to pass through its data a few
// times. It is the best of several rounds, since a disturbance can only lower a rate.
#pragma once

#include <stddef.h>

struct cpu_list {
    const int *numbers;
    size_t count;
};

// The size of all their data caches of one level together; 0 if the kernel lists none.
double peaks_cache_bytes(struct cpu_list cpus, int level);

// These two give NAN if memory or threads cannot be had.

// The bytes that they read and write in a second, when their data together have this size.
double peaks_bandwidth(struct cpu_list cpus, double bytes);
// Their floating-point operations on doubles in a second.
double peaks_arithmetic(struct cpu_list cpus);
