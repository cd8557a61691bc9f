// The one table of the entry points whose calls the ledger follows.
// It serves preloading, link-time wrapping, and the search for the real functions.
#pragma once

#include "protocol/entry_points.h"

#define AS_ENUM(name, ...) ENTRY_##name,
#define AS_OLD_ENUM(name, ...) ENTRY_old_##name,
enum entry_point {
    OPENMP_ENTRIES(AS_ENUM) OMP_LOCK_ENTRIES(AS_ENUM) OMP_LOCK_ENTRIES(AS_OLD_ENUM)
        ENTRY_OPENMP_COUNT,
    ENTRY_BEFORE_OTHERS = ENTRY_OPENMP_COUNT - 1,
    PTHREAD_ENTRIES(AS_ENUM) MPI_ENTRIES(AS_ENUM) ENTRY_COUNT
};
#undef AS_ENUM
#undef AS_OLD_ENUM

static inline bool entry_is_in_libc(enum entry_point entry)
{
    return entry >= ENTRY_pthread_mutex_lock && entry <= ENTRY_pthread_cond_clockwait;
}
