// Where a recording goes: chooses a name before the run, and claims it and some room.
#pragma once

#include "profile/profile.h"
#include "recorder/launch/launcher.h"

#define PROFILE_SUFFIX ".ompscope"
#define SPOOL_SUFFIX ".spool"

struct destination_request {
    const char *path;    // NULL for a name made from `program`.
    const char *program; // A file name.
    const struct launcher *launcher;
    bool force;
};

struct destination {
    char *path, *spool_path;
    char *folder; // The job's, under a launcher; else NULL.
    int spool;    // Its existence claims the name.
    int reserve;  // Holds disk space for the profile; -1 if none could be had.
    bool force;
};

#define DESTINATION_NONE ((struct destination){.spool = -1, .reserve = -1})

struct error *destination_claim(const struct destination_request *request, struct destination *ret);
// Leaves the spool, if there still is one.
void destination_deinit(struct destination *destination);
void destination_remove_spool(struct destination *destination);

// Refuses a path that exists, unless `force` is set and it is a file.
struct error *destination_check_free(const char *path, bool force);
// Also true of a dangling link.
bool destination_exists(const char *path);
// Creates an empty private file beside `path`; gives -1 and sets errno on failure.
int destination_create_beside(const char *path, char **ret_name);
