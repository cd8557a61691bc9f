// Chooses the name of a recording's profile before the run, so that a long run cannot fail at its
// end for want of a place to write.
//
// A name is claimed by creating its spool exclusively, and the claim is live while the spool is
// locked. A killed run's spool is renamed, never overwritten. The destination owns its strings and
// the spool's descriptor.
#pragma once

#include "host/launcher.h"
#include "profile/profile.h"

#define PROFILE_SUFFIX ".ompscope"
#define SPOOL_SUFFIX ".spool"
// A profile, or the spool's replacement, has the profile's name and this until it is whole. The
// name is fixed, so that the next writer finds and removes what a killed one left.
#define PENDING_SUFFIX ".tmp.part"

struct destination_request {
    const char *path;    // NULL for a name made from `program`.
    const char *program; // A file name.
    const struct launcher *launcher;
    bool force;
};

struct destination {
    char *path, *spool_path, *pending_path;
    char *folder;        // The job's, under a launcher; else NULL.
    char *earlier_spool; // The new name of a killed run's spool that was in the way, or NULL.
    int spool;           // Its existence claims the name.
    bool force;
};

#define DESTINATION_NONE ((struct destination){.spool = -1})

struct error *destination_claim(const struct destination_request *request, struct destination *ret);
// Leaves the spool, if there still is one.
void destination_deinit(struct destination *destination);
void destination_remove_spool(struct destination *destination);
// Renames the spool, so that `recover` makes a second profile of it. Gives the name that it has
// now, which the caller frees.
char *destination_keep_spool(struct destination *destination);

// Refuses a path that exists, unless `force` is set and it is a file.
struct error *destination_check_free(const char *path, bool force);
// Also true of a dangling link.
bool destination_exists(const char *path);
// Whether a recorder is still writing the spool.
bool destination_is_live(const char *spool_path);
// Removes what a killed writer of the profile at `path` may have left.
void destination_remove_pending(const char *path);
