// What it means for a thread to be in a function, by the function's name.
#pragma once

#include "protocol/sites.h"
#include "protocol/states.h"

#include <stdint.h>

enum function_role {
    FUNCTION_ORDINARY,
    FUNCTION_OF_RUNTIME, // Its name tells nothing more.
    FUNCTION_WITH_STATE,
    FUNCTION_FORKS, // It opens a region, and runs the body that it is given.
    FUNCTION_OF_PROGRAM,
};

struct meaning {
    uint8_t role, state;
    uint8_t site; // The construct that a call of it is; SITE_SERIAL for none.
};

struct runtime_map;

// `map` may be NULL; otherwise it comes before the names of libgomp, libomp, pthreads and MPI.
struct meaning meaning_of(const struct runtime_map *map, const char *symbol);

static inline bool meaning_is_definite(struct meaning meaning)
{
    return meaning.role == FUNCTION_WITH_STATE || meaning.role == FUNCTION_FORKS;
}
