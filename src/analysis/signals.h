// When a figure in a table of thread time deserves a second look, and what it then suggests.
#pragma once

#include <stddef.h>

// No figure under this share of the run's thread time is a signal, however large in its row.
#define SIGNAL_LEAST_SHARE 0.01

struct time_signal {
    const char *key; // Of the column: "time.STATE", or one of the kernel's figures.
    double share;    // Of the row's thread time.
    const char *reason;
};

extern const struct time_signal time_signals[];
extern const size_t time_signal_count;
