#include "profile/file/checksum.h"

#include <endian.h>
#include <math.h>
#include <string.h>

// A bijection of either argument, so that no single changed value goes unnoticed.
static uint64_t absorb(uint64_t digest, uint64_t value)
{
    digest = (digest + 1 + value) * 0x9e3779b97f4a7c15;
    return digest ^ digest >> 32;
}

uint64_t checksum_add_bytes(uint64_t digest, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof digest) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, LESSER(size - at, sizeof word));
        digest = absorb(digest, le64toh(word));
    }
    return absorb(digest, size);
}

// SQLite keeps neither the sign of a zero nor the bits of a NAN.
static uint64_t real_bits(double value)
{
    uint64_t bits = isnan(value) != 0;
    if (value != 0 && !isnan(value))
        memcpy(&bits, &value, sizeof bits);
    return bits;
}

uint64_t checksum_add_row(uint64_t digest, const struct stored_table *table, const void *row)
{
    for (int at = 0; at < table->column_count; at++) {
        const struct stored_column *column = &table->columns[at];
        const void *field = stored_field(column, row);
        if (stored_is_string(column)) {
            const char *text = *(const char *const *)field;
            digest = checksum_add_bytes(digest, text, text ? strlen(text) : 0);
        } else if (column->type == STORED_REAL) {
            digest = absorb(digest, real_bits(*(const double *)field));
        } else {
            digest = absorb(digest, (uint64_t)stored_integer(column, row));
        }
    }
    return digest;
}
