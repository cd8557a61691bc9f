// The program's source as advice reads it: places in it, and each file's directives and loops.
//
// The text is the copy in the profile. A file is scanned when it is first asked for, and the
// results belong to the `source_files`.
#pragma once

#include "analysis/source_files.h"
#include "query/places.h"
#include "symbols/directives.h"

// `file` may be NO_ID, and then the function alone names the place.
struct source_location source_location_at(const struct profile *profile, struct pool *pool,
                                          const char *function, row_id file, int32_t line);
bool source_is_fortran(const struct source_location *place);
bool source_is_cpp(const struct source_location *place);
// Whether the file belongs to the compiler or a system library, which the user will not edit.
bool path_is_system(const char *path);

// In all of these `file` may be NO_ID, and text that changed after the build counts as missing.

// Without its indentation; "" if the text is missing.
const char *source_text(struct source_files *files, row_id file, int32_t line);
// Empty if the text is missing.
const struct outline *source_outline(struct source_files *files, row_id file);
// NULL if the line is no part of a directive.
const struct directive *source_directive(struct source_files *files, row_id file, int32_t line);
// The line itself if it may touch memory; else the one that last did so in its loop, if any.
int32_t source_access_before(struct source_files *files, row_id file, int32_t line);
