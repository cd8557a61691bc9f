// A digest of a table's rows. SQLite notices damage to its own structure, but not to a value.
#pragma once

#include "profile/schema/schema.h"

// The same on every architecture, and part of the file format.
int64_t stored_checksum(const struct profile *profile, const struct stored_table *table);
