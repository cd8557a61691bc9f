// Where a site is in the source, and what to call it.
#pragma once

#include "base/index.h"
#include "profile/profile.h"

// Strings belong to the profile or the pool.
struct source_location {
    const char *function; // The source function around it.
    const char *file;     // The full path; NULL if unknown.
    int32_t line;         // 0 if unknown.
    const char *where;    // "heat.c:88", or without debug information "heat+0x1240"; may be "".
    const char *name;     // "relax heat.c:88", or "[serial]".
    row_id file_id;       // The file's row in the profile; NO_ID if unknown.
    // The shared library that it is in, if that has no source lines or is part of a Python package,
    // and so is not for the user to edit; else NULL.
    const struct module_row *library;
};

struct source_location source_location_of_site(const struct profile *profile, struct pool *pool,
                                               row_id site);
// `location` is an address of the frame, which names it if it has no line.
struct source_location source_location_of_frame(const struct profile *profile, struct pool *pool,
                                                row_id frame, row_id location);
// For what has a name but no place, such as "[serial]".
struct source_location source_location_unknown(const char *name);
// Numbers places as index_add does. One source line is one place in every process and region;
// `kind` and `label` tell apart what shares a line.
int32_t place_index_add(struct index *index, const struct source_location *place, int kind,
                        const char *label, bool *added);