// Packs rows of integers into bytes, for tables that would be too large or slow as SQL rows.
//
// A row is a bit mask of the columns that differ from the previous row's, then each difference.
// Numbers are LEB128, differences in zigzag form; a row of zeros comes before the first.
#pragma once

#include "profile/schema/schema.h"

typedef VECTOR(unsigned char) packed_bytes;

void packing_encode(const struct stored_table *table, const char *rows, size_t count,
                    packed_bytes *ret);
// Appends to the profile's table. False if the bytes are malformed or a value is out of range.
bool packing_decode(const struct stored_table *table, const unsigned char *bytes, size_t size,
                    struct profile *profile);

static inline bool packing_is_used(const struct stored_table *table)
{
    return table == stored_tables[STORED_probes];
}
