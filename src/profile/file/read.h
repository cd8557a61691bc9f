// Reads and checks the rows of one profile's file.
#pragma once

#include "profile/file/migrate.h"
#include "profile/profile.h"

struct error *profile_read_file(const char *path, const struct migrations *migrations,
                                enum profile_parts parts, struct profile **ret);
// Reads its runs and nothing else, so their references lead nowhere.
struct error *profile_read_runs(const char *path, struct profile **ret);
