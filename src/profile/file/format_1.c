#include "profile/file/format_1.h"

#include <endian.h>
#include <string.h>

static const struct {
    const char *old, *new;
} renamed_tables[] = {{"openings", "region_stats"}, {"probes", "snapshots"}},
  renamed_columns[] = {{"probe_s", "snapshot_s"},
                       {"lost_stretches", "lost_intervals"},
                       {"unborn_s", "absent_s"},
                       {"departed_s", "after_exit_s"}};

struct packed_table {
    const char *name;
    const char *columns[16]; // Up to the first NULL. The id is not in the blobs.
    const char *types;       // For each column, 'i' for an integer or 'r' for a real number.
};

static const struct packed_table packed_tables[] = {
    {"stacks", {"id", "caller", "location"}, "iii"},
    {"samples",
     {"id", "thread", "stack", "kind", "event", "state", "site", "held_site", "bucket",
      "instance_s", "complete", "count", "weight", "idle_blame_s", "lock_blame_s"},
     "iiiiiiiiiriirrr"},
    {"probes",
     {"id", "thread", "first", "count", "site", "opener", "state", "on_cpu", "preempted"},
     "iiiiiiiii"},
};

static const struct packed_table *find_packed(const char *table)
{
    for (size_t at = 0; at < COUNT_OF(packed_tables); at++)
        if (strcmp(packed_tables[at].name, table) == 0)
            return &packed_tables[at];
    return NULL;
}

struct error *format_1_scan_init(struct table_scan *scan, sqlite3 *database, const char *table)
{
    for (size_t at = 0; at < COUNT_OF(renamed_tables); at++)
        if (strcmp(renamed_tables[at].new, table) == 0)
            table = renamed_tables[at].old;
    TRY(scan_init(scan, database, table));
    const struct packed_table *packed = find_packed(table);
    if (packed && scan->column_count != 2)
        return error_format("its %s are not packed as format 1 has them", table);
    if (packed) {
        memcpy(scan->columns, packed->columns, sizeof packed->columns);
        scan->column_count = (int)strlen(packed->types);
    }
    for (int column = 0; column < scan->column_count; column++)
        for (size_t at = 0; at < COUNT_OF(renamed_columns); at++)
            if (strcmp(renamed_columns[at].old, scan->columns[column]) == 0)
                scan->columns[column] = renamed_columns[at].new;
    return NULL;
}

struct unpacker {
    const struct packed_table *table;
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
    const struct packed_table *table = unpacker->table;
    struct scanned_value values[COUNT_OF(table->columns)] = {0}, blob = id_and_blob[1];
    size_t count = strlen(table->types);
    for (size_t at = 0; at < count; at++)
        values[at].type = table->types[at] == 'r' ? SQLITE_FLOAT : SQLITE_INTEGER;
    if (blob.type != SQLITE_BLOB || blob.size == 0)
        return error_format("a blob of its %s is missing", table->name);
    unpacker->at = blob.bytes;
    unpacker->end = blob.bytes + blob.size;
    while (unpacker->at < unpacker->end) {
        values[0].integer = unpacker->next_id++;
        if (!take_packed_row(unpacker, values + 1, count - 1))
            return error_format("a blob of its %s is malformed", table->name);
        TRY(unpacker->visit(unpacker->context, values));
    }
    return NULL;
}

struct error *format_1_scan_rows(const struct table_scan *scan, row_visitor *visit, void *context)
{
    SCOPED(scan_deinit) struct table_scan stored = {0};
    TRY(scan_init(&stored, scan->database, scan->table));
    struct unpacker unpacker = {find_packed(scan->table), visit, context, 0, NULL, NULL};
    return unpacker.table ? scan_rows(&stored, unpack_blob, &unpacker)
                          : scan_rows(&stored, visit, context);
}
