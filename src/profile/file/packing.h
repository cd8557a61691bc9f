// Large tables of numbers, stored as blobs of many rows each.
//
// As plain rows, the largest tables take almost three times the space and the time to read. A table
// with more than PACKING_LEAST_ROWS is therefore stored as raw_NAME_packed. Its first two columns
// are an id and the blob. The others are always NULL, and declare the names and types of the
// columns inside the blobs. docs/format.md describes the bytes.
#pragma once

#include "profile/file/scan.h"

enum { PACKING_LEAST_ROWS = 50000 };
#define PACKED_SUFFIX "_packed"

bool packing_suits(const struct stored_table *table, size_t row_count);
// Fills the packed table, which exists already.
struct error *packing_write(sqlite3 *database, const struct stored_table *table,
                            struct stored_rows rows);

// Makes a scan of a packed table list the columns inside its blobs, after the id.
struct error *packing_describe(struct table_scan *scan);
// Visits the rows inside the blobs of a scan whose columns and `is_real` are those inside them.
// Sets the checksum, which is that of the blobs.
struct error *packing_scan_rows(struct table_scan *scan, row_visitor *visit, void *context);
