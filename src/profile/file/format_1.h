// The migration from format 1: scans a table of such a file as if it were of today's format.
//
// Format 1 had other names for two tables and four columns, and packed the rows of its stacks,
// samples and snapshots into blobs. Its states and counters were columns of the ledger, which the
// reader takes as they are. Its checksums are of another kind, and are not verified.
#pragma once

#include "profile/file/scan.h"

// Stands in for `scan_init`. The columns have today's names.
struct error *format_1_scan_init(struct table_scan *scan, sqlite3 *database, const char *table);
