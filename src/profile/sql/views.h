// The SQL views that users' scripts rely on. They gain columns, and never lose or rename one.
#pragma once

#include "profile/file/database.h"

// `with_probes` needs the probes unpacked.
struct error *sql_create_views(sqlite3 *database, bool with_probes);
