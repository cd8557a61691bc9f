// Puts a profile's tables into an empty database.
#pragma once

#include "profile/file/database.h"
#include "profile/profile.h"

enum write_purpose {
    WRITE_FOR_FILE,    // The largest tables are packed.
    WRITE_FOR_QUERIES, // Every row is an SQL row.
};

struct error *profile_write_database(const struct profile *profile, enum write_purpose purpose,
                                     sqlite3 *database);
