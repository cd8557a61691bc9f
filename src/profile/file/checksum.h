// A digest of a table's values as the file has them. SQLite notices damage to its own structure,
// but not to a value. The digest is part of the format, and the same on every architecture.
#pragma once

#include "profile/schema/schema.h"

// Each gives the digest so far, which starts as 0.
uint64_t checksum_add_row(uint64_t digest, const struct stored_table *table, const void *row);
uint64_t checksum_add_bytes(uint64_t digest, const void *bytes, size_t size);
