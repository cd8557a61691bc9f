// Finds out which rank of which parallel job this process is, without calling MPI.
#pragma once

struct launcher {
    const char *name; // NULL without a launcher.
    int rank;         // -1 without a launcher.
    int rank_count;   // 0 if unknown.
    // Fit for a file name. It is the same on every rank, apart from the batch job's number and a
    // dash in front, which a rank that was started through ssh may lack.
    char job[48];
    int node_rank_count; // How many of the ranks are on this node; 0 if unknown.
};

void launcher_detect(struct launcher *ret);
