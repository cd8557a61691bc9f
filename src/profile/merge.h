// Joins profiles into one, in which their runs share the rows that describe code.
#pragma once

#include "base/index.h"
#include "profile/schema/schema.h"

// Starts zeroed but for `whole`, an empty profile that it takes over.
struct merger {
    struct profile *whole;
    struct index identities[STORED_TABLE_COUNT], strings;
};

void merger_deinit(struct merger *merger);
// `part` has passed profile_check. Takes time in proportion to its size alone.
void merger_add(struct merger *merger, const struct profile *part);
// Hands the whole over.
struct profile *merger_finish(struct merger *merger);
