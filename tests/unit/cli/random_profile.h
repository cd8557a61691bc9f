// Makes small random profiles that `profile_check` accepts, however unlike a real run they are.
// It goes by the schema, so a new table or column is filled without a change here, unless
// `profile_check` has a rule of its own for it.
#pragma once

#include "profile/profile.h"

// The same seed gives the same profile.
struct profile *random_profile(uint64_t seed);

// One of the words of "a|b|c".
const char *random_word(uint64_t *seed, struct pool *pool, const char *words);

// Names that the analysis gives a meaning to, ordinary ones, and awkward ones.
#define RANDOM_FUNCTIONS                                                                         \
    "main|main|relax|relax|solve|ns::grid<int>::at|_start|__libc_start_main|start_thread|clone|" \
    "__kmp_invoke_microtask|__kmp_invoke_microtask|__kmpc_fork_call|GOMP_parallel|GOMP_barrier|" \
    "omp_set_lock|MPI_Recv|clock_gettime|malloc|free|memcpy|write|exp@plt|[partial stack]||"     \
    "<\"\xc3\xa9\xff\n"
