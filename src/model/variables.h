// Names the variable and member that a sampled access was using, such as "tally[].sum".
//
// A global is known by its address. Anything else is read from the access's line of source, and
// where that line has several candidates, the pointers that debug information places in the
// sample's registers or the instruction's column decide. A name never holds an index or an address.
#pragma once

#include "model/register_samples.h"
#include "symbols/loops/accesses.h"

// `access` is one of the sample's. The result is in the profile's pool, and "" if it is unknown.
// This is slow, so ask once for an instruction and not for each sample.
const char *variable_of_access(struct build *build, const struct register_sample *sample,
                               const struct sampled_access *access);

// The global variable at an address of the process, in `pool`; NULL if there is none. `user` is the
// address in its file of code that uses it.
const char *variable_global_at(struct build *build, row_id process, uint64_t address, uint64_t user,
                               struct pool *pool);
