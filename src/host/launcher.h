// Finds out which rank of which parallel job this process is, without calling MPI.
#pragma once

struct launcher {
    const char *name; // NULL without a launcher.
    int rank;         // -1 without a launcher.
    int rank_count;   // 0 if unknown.
    char job[48];     // The same on every rank, and fit for a file name.
};

void launcher_detect(struct launcher *ret);
