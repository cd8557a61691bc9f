// Brings a profile of an older format up to the newest, in memory. Its file never changes.
#pragma once

#include "profile/file/database.h"

struct migrations {
    int newest_version;
    // The SQL at [n - 1] turns version n into n + 1. It must delete from raw_checksums the rows of
    // the tables that it changes.
    const char *const *steps;
};

extern const struct migrations profile_migrations;

// Replaces `*database` with a migrated copy, unless it has the newest version.
struct error *migrate_database(const struct migrations *migrations, int version,
                               sqlite3 **database);
