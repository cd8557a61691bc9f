// The loops that find a core's limits, in the widest vectors that this processor offers.
#pragma once

#include <stddef.h>

// The data of `update` are aligned to this, and a multiple of it.
enum { PEAK_BLOCK_BYTES = 1024 };

struct peak_kernels {
    int vector_bits;
    // Adds a multiple of the second half of the data to the first, so many times. Gives the bytes
    // that it has read and written.
    double (*update)(void *data, size_t bytes, size_t passes);
    // Runs independent multiply-adds of doubles. Gives the number of operations.
    double (*arithmetic)(size_t passes);
};

struct peak_kernels peak_kernels_choose(void);
