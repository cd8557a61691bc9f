// Goes through the rows of one SQL table, whatever columns it has, and works out their checksum.
//
// SQLite notices damage to its own structure, but not to a value. So a profile keeps the CRC-32 of
// each table: of its columns' names, and then of its values row by row. It does not depend on the
// schema of the release that reads it, nor on the architecture.
#pragma once

#include "base/pool.h"
#include "profile/file/database.h"
#include "profile/schema/schema.h"

// A table also has an id, and may have columns that only a later release knows.
enum { SCAN_MOST_COLUMNS = 2 * STORED_MOST_COLUMNS };

struct scanned_value {
    int type; // SQLITE_INTEGER, SQLITE_FLOAT, SQLITE_TEXT, SQLITE_BLOB or SQLITE_NULL
    int size; // Of a text or blob.
    union {
        int64_t integer;
        double real;
        const char *bytes; // Not followed by a zero byte.
    };
};

// Is given a value for each of the scan's columns. The values last for this call only.
typedef struct error *row_visitor(void *context, const struct scanned_value *values);

struct table_scan {
    sqlite3 *database;
    const char *table; // Without the prefix "raw_".
    const char *stored_columns[SCAN_MOST_COLUMNS];
    int stored_count;
    // The columns as today's schema knows them. They differ from the stored ones in a packed table
    // and in an older format.
    const char *columns[SCAN_MOST_COLUMNS];
    bool is_real[SCAN_MOST_COLUMNS]; // By its declared type.
    bool is_packed;                  // See packing.h.
    int column_count;                // 0 if there is no such table.
    size_t most_rows;                // 0 unless it is known before the rows are read.
    uint32_t checksum;
    struct pool pool;
};

// The scan starts zeroed, and needs `scan_deinit` also after a failure.
struct error *scan_init(struct table_scan *scan, sqlite3 *database, const char *table);
void scan_deinit(struct table_scan *scan);
// Visits the rows in the order of their key, and sets the checksum. `visit` may be NULL.
struct error *scan_rows(struct table_scan *scan, row_visitor *visit, void *context);
