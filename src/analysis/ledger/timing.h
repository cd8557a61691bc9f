// The headline figures: serial and parallel time, potential gain and efficiency, rank by rank.
#pragma once

#include "analysis/ledger/regions.h"

// Name, metric (if it is one), title, unit, description and formula. All but the first two figures
// are NAN without a ledger.
#define TIMING_FIGURES(X)                                                                         \
    X(elapsed_s, &metric_elapsed, "elapsed", SECONDS, "the wall time of the whole command", NULL) \
    X(threads, NULL, "threads", NUMBER, "the most team threads alive at once", NULL)              \
    X(serial_s, &metric_serial, "serial", SECONDS, "time outside any region",                     \
      "elapsed − parallel")                                                                       \
    X(parallel_s, &metric_parallel, "parallel", SECONDS,                                          \
      "time in which an outermost region was open", NULL)                                         \
    X(potential_gain_s, &metric_run_gain, "gain", SECONDS,                                        \
      "the most that perfect balance and a free runtime could save",                              \
      "the sum over the outermost regions")                                                       \
    X(mpi_s, NULL, "MPI", SECONDS, "time in MPI calls, of the thread that has most", NULL)        \
    X(outside_mpi_s, NULL, "outside MPI", SECONDS, "what the other ranks may have to wait for",   \
      "elapsed − MPI")                                                                            \
    X(efficiency, &metric_efficiency, "efficiency", SHARE,                                        \
      "the share of thread time that was work of any part", "work ÷ (threads × elapsed)")         \
    X(useful_share, &metric_useful_share, "useful", SHARE,                                        \
      "the share of thread time that was computing", "computing ÷ (threads × elapsed)")           \
    X(serial_loss, NULL, "serial loss", SHARE, "thread time lost while serial code ran",          \
      "(threads × serial time outside MPI and devices − serial work) ÷ (threads × elapsed)")      \
    X(region_loss, NULL, "region loss", SHARE, "thread time lost inside regions",                 \
      "1 − efficiency − the other losses")                                                        \
    X(mpi_loss, NULL, "MPI loss", SHARE, "thread time lost to MPI calls",                         \
      "(threads × MPI time in serial code + MPI time in regions) ÷ (threads × elapsed)")          \
    X(device_s, NULL, "device", SECONDS, "time waiting for devices, of the thread that has most", \
      NULL)                                                                                       \
    X(device_loss, NULL, "device loss", SHARE, "thread time lost to waiting for devices",         \
      "(threads × that time in serial code + that time in regions) ÷ (threads × elapsed)")

struct timing_figures {
#define AS_MEMBER(name, ...) double name;
    TIMING_FIGURES(AS_MEMBER)
#undef AS_MEMBER
};

// One recorded command, with all its processes.
struct rank_timing {
    row_id run, process; // The process is its lead.
    int32_t rank;
    struct timing_figures figures;
};

// A cause of lost thread time, and its share of all thread time.
struct loss {
    const char *name; // "serial code", "MPI", "machine wait", a part of work, or a state.
    double share;
};

enum { LOSS_COUNT = STATE_COUNT + 2 + WORK_PART_COUNT };

struct timing {
    VECTOR(struct rank_timing) ranks; // In order of rank.
    struct timing_figures mean, least, most;
    const struct rank_timing *slowest; // It was outside MPI for longest. NULL if there are none.
    double rank_balance;               // The mean time outside MPI ÷ the longest.
    struct loss losses[LOSS_COUNT];    // Largest first; with the mean useful share they sum to 1.
    struct account account;            // Of all ranks together.
    double region_overhead_s; // Thread time of all ranks in the overhead states of regions.
    bool complete, estimated;
};

void timing_init(struct timing *timing, struct query *query);
void timing_deinit(struct timing *timing); // Suits SCOPED.

// A time of the mean rank, as a share of its elapsed time.
double timing_share(const struct timing *timing, double time_s);
bool job_lacks_ranks(const struct profile *profile);
