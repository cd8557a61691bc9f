// Where a recording goes: chooses and claims a name before the run, and puts the profile there
// after it. An existing profile is replaced only on request, and only by a whole one.
#pragma once

#include "profile/profile.h"
#include "recorder/launch/launcher.h"

#define PROFILE_SUFFIX ".ompscope"
#define SPOOL_SUFFIX ".spool"

struct output_request {
    const char *path;    // NULL for a name made from `program`.
    const char *program; // A file name.
    const struct launcher *launcher;
    bool force;
};

struct output {
    char *path, *spool_path;
    char *folder; // The job's, under a launcher; else NULL.
    int spool;    // Its existence claims the name.
    int reserve;  // Holds disk space for the profile; -1 if none could be had.
    bool force;
};

#define OUTPUT_NONE ((struct output){.spool = -1, .reserve = -1})

struct error *output_claim(const struct output_request *request, struct output *ret);
// Leaves the spool, if there still is one.
void output_deinit(struct output *output);
void output_remove_spool(struct output *output);
// Writes the profile and removes the spool. If the disk is too full for all of it, writes the part
// that fits and adds a warning to `profile`.
struct error *output_publish(struct output *output, struct profile *profile);

// Refuses a path that exists, unless `force` is set and it is a file.
struct error *output_check_free(const char *path, bool force);
// The file is private until it is whole, and then appears at once.
struct error *output_write_profile(const struct profile *profile, const char *path, bool force);
