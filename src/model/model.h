// Turns the recorder's records, live or replayed from a spool, into a profile. Trusts none of them.
#pragma once

#include "profile/profile.h"
#include "protocol/records.h"

struct model;

struct model *model_create(void);
void model_destroy(struct model *model); // Accepts NULL.

// Cheap enough to run beside the program. Memory follows threads and code, not the run's length.
void model_apply(struct model *model, const struct record *record);
// For a SAMPLE_REGISTERS record, which must not pass through the stream, since that has a spool.
void model_add_registers(struct model *model, const struct record *record,
                         const struct arena_registers *taken);
// Likewise, for the clue to the name of a RECORD_MAPPED_VARIABLE that has just been applied.
void model_add_variable_clue(struct model *model, const struct record *record,
                             const struct arena_variable_clue *clue,
                             const struct arch_registers *caller);
// For a RECORD_MODULE that has been applied: an open file with the module's bytes, which the model
// takes over. It serves in place of whatever the path leads to.
void model_add_file(struct model *model, const struct record *record, int descriptor);
// Closes the ledgers and names the code. Call once. Fails only if no RECORD_RUN came.
struct error *model_finish(struct model *model, struct profile **ret);
// Whether it has had the memory for all detail so far.
bool model_is_whole(const struct model *model);
// Whether memory was too short for the profile to hold all that the records did.
bool model_shed_detail(const struct profile *profile);
