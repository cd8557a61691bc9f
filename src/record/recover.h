// Makes a profile from the spool of a recording that was cut short. The spool's records are
// replayed into the same model that a live recording uses, so the result is the profile that the
// recorder would have written at that point. A spool is removed only if the profile holds all that
// it did.
#pragma once

#include "profile/profile.h"

// The spool that `path` stands for: itself, or the one beside a profile that was never written.
// NULL if there is none. The caller frees it.
char *recover_find_spool(const char *path);

typedef VECTOR(const char *) spool_list;

// The spools in a folder, or the one that a file's name stands for. Finding none is an error.
struct error *recover_list_spools(const char *path, struct pool *pool, spool_list *ret);
// In memory; changes no file.
struct error *recover_read(const char *spool_path, struct profile **ret);

struct recovery {
    char *path; // Of the profile; the caller frees it.
    struct profile *profile;
    const char *why_spool_stays; // NULL if it was removed.
};

// Writes the profile to `output`, or beside the spool if that is NULL, and removes the spool.
struct error *recover_to_file(const char *spool_path, const char *output, bool force,
                              struct recovery *ret);
