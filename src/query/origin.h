// Whose code a function is.
#pragma once

#include "profile/profile.h"

enum origin {
    ORIGIN_USER,
    ORIGIN_SYSTEM,
    ORIGIN_RUNTIME,
    ORIGIN_AGENT,
    ORIGIN_OPENMP_HOOK, // The agent's stand-in for an entry point of the runtime.
    ORIGIN_MPI_HOOK,
    ORIGIN_MPI,
};

enum origin origin_of(const struct profile *profile, const struct function_row *function);
// Whether it has no source lines, and is something that the user could build with -g.
bool module_could_have_lines(const struct module_row *module);
