// Gives up detail while there is still enough memory to make a profile of the rest.
// The ledger is small and exact, so it is never shed.
#pragma once

#include "protocol/records.h"

struct model;

// Each level includes those before it.
enum shed_level {
    SHED_NOTHING,
    SHED_CALLERS, // A new stack keeps only its innermost frame, and the timeline gets coarser.
    SHED_SAMPLES, // Further samples are dropped.
};

struct shedding {
    enum shed_level level;
    size_t checked_bytes; // The model's size at the last check.
};

// Call before each record. Adds a warning to the profile for each level that it goes to.
void shedding_update(struct model *model);
// False if memory is too short for the analyses that decode machine code, which the audit then
// says.
bool shedding_allows_decoding(struct model *model);
