// Opens a profile's file for reading without trusting it, or says why it is no profile.
#pragma once

#include "profile/file/database.h"

// The caller closes `*ret`, also after a failure.
struct error *profile_open(const char *path, int *ret_version, sqlite3 **ret);
// Turns the cause of a failed read into the message for the user. Passes NULL through.
struct error *profile_damaged(struct error *cause, const char *path);
