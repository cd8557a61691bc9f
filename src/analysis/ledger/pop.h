// The multiplicative efficiencies of the POP Centre of Excellence for MPI with OpenMP, under the
// names that its tool TALP gives them. Each is the product of those one level below it.
//
// All ranks are held against the longest elapsed time, and weigh by their threads. While a rank's
// serial code is in MPI, all its threads count as being there.
#pragma once

#include "analysis/ledger/timing.h"

// Name, depth in the tree, and title.
#define POP_EFFICIENCIES(X)                                        \
    X(parallel_efficiency, 0, "Parallel efficiency")               \
    X(mpi_parallel_efficiency, 1, "MPI parallel efficiency")       \
    X(mpi_communication_efficiency, 2, "Communication efficiency") \
    X(mpi_load_balance, 2, "Load balance")                         \
    X(mpi_load_balance_in, 3, "in a node")                         \
    X(mpi_load_balance_out, 3, "between nodes")                    \
    X(omp_parallel_efficiency, 1, "OpenMP parallel efficiency")    \
    X(omp_load_balance, 2, "Load balance")                         \
    X(omp_scheduling_efficiency, 2, "Scheduling efficiency")       \
    X(omp_serialization_efficiency, 2, "Serialization efficiency") \
    X(device_offload_efficiency, 1, "Device offload efficiency")

// All are NAN where the headline's efficiency is. MPI's are NAN for one run that calls no MPI,
// and the device's without a wait for one.
struct pop_efficiencies {
#define AS_MEMBER(name, ...) double name;
    POP_EFFICIENCIES(AS_MEMBER)
#undef AS_MEMBER
};

struct pop_efficiencies pop_efficiencies_of(const struct profile *profile,
                                            const struct timing *timing);
