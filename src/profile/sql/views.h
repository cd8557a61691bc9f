// The SQL views that users' scripts rely on. They gain columns, and never lose or rename one.
#pragma once

#include "profile/file/database.h"

// Those over stacks, samples and snapshots need their tables `unpacked`.
struct error *sql_create_views(sqlite3 *database, bool unpacked);
