// The SQL views that users' scripts rely on. They gain columns, and never lose or rename one.
#pragma once

#include "profile/file/database.h"

// `schema` is "main" or "temp".
struct error *sql_create_views(sqlite3 *database, const char *schema);
