// Rows that describe the cache lines that threads fight over. Conventions are in profile.h, and
// docs/sharing.md tells how they are found. No row holds an address or a value of the program.
#pragma once

#include "profile/rows_run.h"

// Samples of PART_CONTENDED have this label, whose value is the `variable` of a shared_data_row.
#define LABEL_SHARED_VARIABLE "shared_variable"

// The contended cache lines of one variable in one region.
struct shared_data_row {
    row_id region;        // Or a process's serial site.
    const char *variable; // The one that is written most on those lines; "" if unknown.
    bool is_true;         // Threads use the same bytes, and not only the same lines.
    int32_t lines;        // How many were seen.
};

// One instruction of one thread, at one offset in those lines.
struct shared_access_row {
    row_id data, thread, location;
    const char *variable; // With its member; "" if unknown.
    int32_t offset, size; // In bytes, from the start of the cache line.
    bool writes, is_atomic;
    int64_t samples; // Those that came right after it.
    double time_s;   // The CPU time that they stand for.
};
