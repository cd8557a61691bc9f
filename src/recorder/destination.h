// Where a recording goes: chooses and claims a name before the run, and puts the profile there
// after it. An existing profile is replaced only on request, and only by a whole one.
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
// Writes the profile and removes the spool. If the disk is too full for all of it, writes the part
// that fits and adds a warning to `profile`. If nothing can be written, the error says where the
// run is.
struct error *destination_publish(struct destination *destination, struct profile *profile,
                                  bool spool_whole);

// Refuses a path that exists, unless `force` is set and it is a file.
struct error *destination_check_free(const char *path, bool force);
// The file is private until it is whole, and then appears at once.
struct error *destination_write_profile(const struct profile *profile, const char *path,
                                        bool force);
