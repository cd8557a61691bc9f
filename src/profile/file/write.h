// Puts a profile's tables into a database. `profile_write` makes a whole file of them.
#pragma once

#include "profile/file/database.h"
#include "profile/schema/schema.h"

// Creates every table of the schema, with no rows yet, and the names of kinds.
struct error *write_empty_tables(sqlite3 *database);
// Also fills the tables of its keyed columns.
struct error *write_rows(sqlite3 *database, const struct profile *profile,
                         const struct stored_table *table);
