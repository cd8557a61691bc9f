// Reads and checks the rows of one profile's file.
//
// Tables, columns and kinds are matched with the schema by name. A table that the file lacks is
// empty, a column that it lacks has its fallback, and what only the file has is passed over.
#pragma once

#include "profile/profile.h"

struct error *profile_read_file(const char *path, enum profile_parts parts, struct profile **ret);
// Reads its runs and nothing else, so their references lead nowhere.
struct error *profile_read_runs(const char *path, struct profile **ret);
