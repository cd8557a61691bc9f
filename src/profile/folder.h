// Reads a folder of profiles as one: the ranks of the newest job in it.
// What is missing or left out becomes a warning of the first run.
#pragma once

#include "profile/profile.h"

// Told after each file; may be NULL.
typedef void folder_progress(size_t done, size_t total);

struct error *folder_read(const char *path, enum profile_parts parts, folder_progress *progress,
                          struct profile **ret);
// Whether the warning is about the folder as a whole, rather than about its run.
bool folder_made_warning(const struct warning_row *warning);
