// Single lines of the source text that a profile keeps.
#pragma once

#include "base/index.h"
#include "profile/profile.h"

// A zeroed one, given its profile, is ready.
struct source_quotes {
    const struct profile *profile;
    struct index places;
    VECTOR(const char *) lines;
    struct pool pool;
};

// The line with its blanks reduced to single ones between words; "" if the profile lacks it.
const char *source_quote(struct source_quotes *quotes, row_id file, int32_t line);
void source_quotes_deinit(struct source_quotes *quotes); // Suits SCOPED.
