#include "profile/file/packing.h"

static void put_number(packed_bytes *bytes, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        VECTOR_PUSH(bytes, (unsigned char)(number | 0x80));
    VECTOR_PUSH(bytes, (unsigned char)number);
}

void packing_encode(const struct stored_table *table, const char *rows, size_t count,
                    packed_bytes *ret)
{
    uint64_t values[STORED_MOST_COLUMNS] = {0}, steps[STORED_MOST_COLUMNS];
    for (size_t row = 0; row < count; row++) {
        uint64_t mask = 0;
        for (int at = 0; at < table->column_count; at++) {
            steps[at] =
                (uint64_t)stored_integer(&table->columns[at], rows + row * table->row_size) -
                values[at];
            values[at] += steps[at];
            mask |= (uint64_t)(steps[at] != 0) << at;
        }
        put_number(ret, mask);
        for (int at = 0; at < table->column_count; at++)
            if (steps[at])
                put_number(ret, steps[at] << 1 ^ -(steps[at] >> 63));
    }
}

static bool take_number(const unsigned char **cursor, const unsigned char *end, uint64_t *ret)
{
    *ret = 0;
    for (unsigned shift = 0; shift < 64 && *cursor < end; shift += 7) {
        unsigned char byte = *(*cursor)++;
        *ret |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

bool packing_decode(const struct stored_table *table, const unsigned char *bytes, size_t size,
                    struct profile *profile)
{
    uint64_t values[STORED_MOST_COLUMNS] = {0}, mask;
    for (const unsigned char *end = bytes + size; bytes < end;) {
        if (!take_number(&bytes, end, &mask))
            return false;
        void *row = stored_rows_add(profile, table);
        for (int at = 0; at < table->column_count; at++) {
            const struct stored_column *column = &table->columns[at];
            uint64_t step = 0;
            if (mask >> at & 1 && !take_number(&bytes, end, &step))
                return false;
            values[at] += step >> 1 ^ -(step & 1);
            if ((int64_t)values[at] < column->least || (int64_t)values[at] > column->most)
                return false;
            stored_set_integer(column, row, (int64_t)values[at]);
        }
    }
    return true;
}
