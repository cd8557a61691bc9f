// Packs rows of numbers into bytes, for tables that would be too large and slow as SQL rows.
//
// A row is a bit mask of the columns that differ from the previous row's, then for each of them an
// integer's difference in zigzag form, or a real's eight bytes, least significant first. Masks and
// differences are LEB128. A row of zeros comes before the first.
#pragma once

#include "profile/schema/schema.h"

typedef VECTOR(unsigned char) packed_bytes;

void packing_encode(const struct stored_table *table, const char *rows, size_t count,
                    packed_bytes *ret);
// Appends to the profile's table. False if the bytes are malformed or an integer is out of range.
bool packing_decode(const struct stored_table *table, const unsigned char *bytes, size_t size,
                    struct profile *profile);

static inline bool packing_is_used(const struct stored_table *table)
{
    return table == stored_tables[STORED_stacks] || table == stored_tables[STORED_samples] ||
           table == stored_tables[STORED_snapshots];
}
