// The few SQLite operations that the rest of this folder needs, with its errors as ours.
#pragma once

#include "base/error.h"

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

// Whether SQLite has its switches against a file whose schema is hostile. RHEL 8's is too old.
#define DATABASE_CAN_DISTRUST (SQLITE_VERSION_NUMBER >= 3031000)
#if !DATABASE_CAN_DISTRUST
#define SQLITE_DIRECTONLY 0
#endif

enum {
    PROFILE_APPLICATION_ID = 0x6f6d7073, // "omps"
    PROFILE_FORMAT = 2,                  // The version that this release writes.
};

// For SCOPED.
void database_close(sqlite3 **database);
void database_finalize(sqlite3_stmt **statement);

// The last failure on `database`.
struct error *database_error(sqlite3 *database);
// Takes no lock, since shared file systems often have none. `path` is never read as a URI.
struct error *database_open_file(const char *path, bool writable, sqlite3 **ret);
struct error *database_open_memory(sqlite3 **ret);

// These format as sqlite3_mprintf does.
struct error *database_execute(sqlite3 *database, const char *format, ...);
struct error *database_prepare(sqlite3 *database, sqlite3_stmt **ret, const char *format, ...);
// Leaves `ret` alone if the query gives no row.
struct error *database_integer(sqlite3 *database, int64_t *ret, const char *format, ...);
// Runs a statement that gives no rows, and makes it ready to run again.
struct error *database_run(sqlite3_stmt *statement);
