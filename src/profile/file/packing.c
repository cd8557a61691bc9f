#include "profile/file/packing.h"

#include <endian.h>
#include <string.h>

struct unpack_cursor {
    const unsigned char *at, *end;
};

static uint64_t bits_of(const struct stored_column *column, const void *row)
{
    if (column->type != STORED_REAL)
        return (uint64_t)stored_integer(column, row);
    uint64_t bits;
    memcpy(&bits, stored_field(column, row), sizeof bits);
    return bits;
}

static void put_number(packed_bytes *bytes, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        VECTOR_PUSH(bytes, (unsigned char)(number | 0x80));
    VECTOR_PUSH(bytes, (unsigned char)number);
}

static void put_change(packed_bytes *bytes, const struct stored_column *column, uint64_t from,
                       uint64_t to)
{
    uint64_t step = to - from;
    if (column->type != STORED_REAL)
        put_number(bytes, step << 1 ^ -(step >> 63));
    else
        for (unsigned shift = 0; shift < 64; shift += 8)
            VECTOR_PUSH(bytes, (unsigned char)(to >> shift));
}

void packing_encode(const struct stored_table *table, const char *rows, size_t count,
                    packed_bytes *ret)
{
    uint64_t previous[STORED_MOST_COLUMNS] = {0};
    for (const char *row = rows; row < rows + count * table->row_size; row += table->row_size) {
        uint64_t mask = 0;
        for (int at = 0; at < table->column_count; at++)
            mask |= (uint64_t)(bits_of(&table->columns[at], row) != previous[at]) << at;
        put_number(ret, mask);
        for (; mask; mask &= mask - 1) {
            int at = __builtin_ctzll(mask);
            uint64_t bits = bits_of(&table->columns[at], row);
            put_change(ret, &table->columns[at], previous[at], bits);
            previous[at] = bits;
        }
    }
}

static inline bool take_number(struct unpack_cursor *cursor, uint64_t *ret)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        unsigned char byte = *cursor->at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *ret = number;
            return true;
        }
    }
    return false;
}

static bool take_change(struct unpack_cursor *cursor, const struct stored_column *column, void *row)
{
    uint64_t bits;
    if (column->type == STORED_REAL) {
        if ((size_t)(cursor->end - cursor->at) < sizeof bits)
            return false;
        memcpy(&bits, cursor->at, sizeof bits);
        cursor->at += sizeof bits;
        bits = le64toh(bits);
        memcpy(stored_field(column, row), &bits, sizeof bits);
        return true;
    }
    if (!take_number(cursor, &bits))
        return false;
    int64_t value = (int64_t)(bits_of(column, row) + (bits >> 1 ^ -(bits & 1)));
    stored_set_integer(column, row, value);
    return value >= column->least && value <= column->most;
}

bool packing_decode(const struct stored_table *table, const unsigned char *bytes, size_t size,
                    struct profile *profile)
{
    struct unpack_cursor cursor = {bytes, bytes + size};
    for (bool first = true; cursor.at < cursor.end; first = false) {
        uint64_t mask;
        if (!take_number(&cursor, &mask) || mask >> table->column_count)
            return false;
        char *row = stored_rows_add(profile, table);
        if (!first)
            memcpy(row, row - table->row_size, table->row_size);
        for (; mask; mask &= mask - 1)
            if (!take_change(&cursor, &table->columns[__builtin_ctzll(mask)], row))
                return false;
    }
    return true;
}
