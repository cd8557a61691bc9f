#include "profile/file/checksum.h"

#include <math.h>
#include <string.h>

// A bijection of either argument, so that no single changed value goes unnoticed.
static uint64_t absorb(uint64_t digest, uint64_t value)
{
    digest = (digest ^ value) * 0x9e3779b97f4a7c15;
    return digest ^ digest >> 32;
}

static uint64_t digest_field(const struct stored_column *column, const void *row)
{
    uint64_t digest = 0;
    if (column->type == STORED_REAL) {
        double value = *(const double *)stored_field(column, row);
        // SQLite keeps neither the sign of a zero nor the bits of a NAN.
        if (value != 0)
            memcpy(&digest, &value, sizeof digest);
        return isnan(value) ? 1 : digest;
    }
    if (!stored_is_string(column))
        return (uint64_t)stored_integer(column, row);
    const unsigned char *text = *(const unsigned char **)stored_field(column, row);
    for (; text && *text; text++)
        digest = absorb(digest, *text);
    return digest;
}

int64_t stored_checksum(const struct profile *profile, const struct stored_table *table)
{
    struct stored_rows rows = stored_rows_of(profile, table);
    uint64_t digest = rows.count;
    for (size_t row = 0; row < rows.count; row++)
        for (int at = 0; at < table->column_count; at++)
            digest = absorb(digest,
                            digest_field(&table->columns[at], rows.items + row * table->row_size));
    return (int64_t)digest;
}
