#include "profile/file/packing.h"

#include <endian.h>
#include <string.h>

enum { ROWS_IN_A_BLOB = 1 << 14 };

typedef VECTOR(unsigned char) byte_list;

bool packing_suits(const struct stored_table *table, size_t row_count)
{
    for (int at = 0; at < table->column_count; at++)
        if (stored_is_string(&table->columns[at]) || table->columns[at].keyed_by)
            return false;
    return row_count > PACKING_LEAST_ROWS;
}

static uint64_t bits_of(const struct stored_column *column, const void *row)
{
    if (column->type != STORED_REAL)
        return (uint64_t)stored_integer(column, row);
    uint64_t bits;
    memcpy(&bits, stored_field(column, row), sizeof bits);
    return bits;
}

static void put_number(byte_list *bytes, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        VECTOR_PUSH(bytes, (unsigned char)(number | 0x80));
    VECTOR_PUSH(bytes, (unsigned char)number);
}

// `previous` holds the values of the row before, and is brought up to date.
static void put_row(byte_list *bytes, const struct stored_table *table, const void *row,
                    uint64_t *previous)
{
    uint64_t mask = 0;
    for (int at = 0; at < table->column_count; at++)
        mask |= (uint64_t)(bits_of(&table->columns[at], row) != previous[at]) << at;
    put_number(bytes, mask);
    for (; mask; mask &= mask - 1) {
        int at = __builtin_ctzll(mask);
        uint64_t bits = bits_of(&table->columns[at], row), step = bits - previous[at];
        if (table->columns[at].type != STORED_REAL)
            put_number(bytes, step << 1 ^ -(step >> 63));
        else
            for (unsigned shift = 0; shift < 64; shift += 8)
                VECTOR_PUSH(bytes, (unsigned char)(bits >> shift));
        previous[at] = bits;
    }
}

struct error *packing_write(sqlite3 *database, const struct stored_table *table,
                            struct stored_rows rows)
{
    SCOPED(database_finalize) sqlite3_stmt *insert = NULL;
    TRY(database_prepare(database, &insert,
                         "INSERT INTO raw_%s" PACKED_SUFFIX " (id, packed) VALUES (?, ?)",
                         table->name));
    for (size_t first = 0; first < rows.count; first += ROWS_IN_A_BLOB) {
        SCOPED(vector_deinit) byte_list bytes = {0};
        uint64_t previous[STORED_MOST_COLUMNS] = {0};
        for (size_t id = first; id < LESSER(first + ROWS_IN_A_BLOB, rows.count); id++)
            put_row(&bytes, table, rows.items + id * table->row_size, previous);
        sqlite3_bind_int64(insert, 1, (int64_t)first);
        sqlite3_bind_blob64(insert, 2, bytes.items, bytes.count, SQLITE_STATIC);
        TRY(database_run(insert));
    }
    return NULL;
}

struct error *packing_describe(struct table_scan *scan)
{
    // A row's mask has a bit for each column.
    if (scan->column_count < 3 || scan->column_count > 64)
        return error_format("its %s have the wrong columns", scan->table);
    scan->column_count--;
    for (int at = 1; at < scan->column_count; at++) {
        scan->columns[at] = scan->columns[at + 1];
        scan->is_real[at] = scan->is_real[at + 1];
    }
    scan->is_real[0] = false;
    scan->is_packed = true;
    // A row takes at least a byte, which keeps the bound small whatever a damaged file holds.
    int64_t most_rows = 0;
    TRY(database_integer(scan->database, &most_rows,
                         "SELECT min(count(*) * %d, total(length(packed))) FROM \"raw_%w\"",
                         ROWS_IN_A_BLOB, scan->table));
    scan->most_rows = (size_t)most_rows;
    return NULL;
}

struct unpacker {
    const struct table_scan *scan;
    row_visitor *visit;
    void *context;
    int64_t next_id;
    const char *at, *end; // What is left of the current blob.
};

// Reads a number in LEB128.
static bool take_number(struct unpacker *unpacker, uint64_t *ret)
{
    *ret = 0;
    for (unsigned shift = 0; shift < 64 && unpacker->at < unpacker->end; shift += 7) {
        unsigned char byte = (unsigned char)*unpacker->at++;
        *ret |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

// An integer changes by a difference in zigzag form. A real number is replaced by eight bytes, the
// least significant first.
static bool take_change(struct unpacker *unpacker, struct scanned_value *value)
{
    uint64_t bits;
    if (value->type == SQLITE_INTEGER) {
        bool whole = take_number(unpacker, &bits);
        value->integer = (int64_t)((uint64_t)value->integer + (bits >> 1 ^ -(bits & 1)));
        return whole;
    }
    if ((size_t)(unpacker->end - unpacker->at) < sizeof bits)
        return false;
    memcpy(&bits, unpacker->at, sizeof bits);
    unpacker->at += sizeof bits;
    value->integer = (int64_t)le64toh(bits);
    return true;
}

// A row is a bit mask of the columns that differ from the previous row's, and then their changes.
static bool take_packed_row(struct unpacker *unpacker, struct scanned_value *values, size_t count)
{
    uint64_t mask;
    if (!take_number(unpacker, &mask) || mask >> count)
        return false;
    for (; mask; mask &= mask - 1)
        if (!take_change(unpacker, &values[__builtin_ctzll(mask)]))
            return false;
    return true;
}

// A row of zeros comes before each blob's first.
static struct error *unpack_blob(void *context, const struct scanned_value *id_and_blob)
{
    struct unpacker *unpacker = context;
    const struct table_scan *scan = unpacker->scan;
    struct scanned_value values[SCAN_MOST_COLUMNS] = {0}, blob = id_and_blob[1];
    size_t count = (size_t)scan->column_count;
    for (size_t at = 0; at < count; at++)
        values[at].type = scan->is_real[at] ? SQLITE_FLOAT : SQLITE_INTEGER;
    if (blob.type != SQLITE_BLOB || blob.size == 0)
        return error_format("a blob of its %s is missing", scan->table);
    unpacker->at = blob.bytes;
    unpacker->end = blob.bytes + blob.size;
    while (unpacker->at < unpacker->end) {
        values[0].integer = unpacker->next_id++;
        if (!take_packed_row(unpacker, values + 1, count - 1))
            return error_format("a blob of its %s is malformed", scan->table);
        TRY(unpacker->visit(unpacker->context, values));
    }
    return NULL;
}

struct error *packing_scan_rows(struct table_scan *scan, row_visitor *visit, void *context)
{
    struct unpacker unpacker = {scan, visit, context, 0, NULL, NULL};
    return scan_rows(scan, unpack_blob, &unpacker);
}
