// The program's source as advice reads it: places in it, and each file's directives and loops.
#pragma once

#include "analysis/source_files.h"
#include "query/places.h"
#include "symbols/directives.h"

// A line of the source. Without debug information only `place` says where it is.
struct spot {
    row_id file; // May be NO_ID.
    struct source_location place;
};

struct spot spot_of_site(const struct profile *profile, struct pool *pool, row_id site);
// `file` may be NO_ID, and then the function alone names the spot.
struct spot spot_at(const struct profile *profile, struct pool *pool, const char *function,
                    row_id file, int32_t line);
bool spot_is_fortran(const struct spot *spot);
// Whether the file belongs to the compiler or a system library, which the user will not edit.
bool path_is_system(const char *path);

// In all of these `file` may be NO_ID, and text that changed after the build counts as missing.

// Without its indentation; "" if the text is missing.
const char *source_text(struct source_files *files, row_id file, int32_t line);
// Empty if the text is missing.
const struct outline *source_outline(struct source_files *files, row_id file);
// NULL if the line is no part of a directive.
const struct directive *source_directive(struct source_files *files, row_id file, int32_t line);
// The nearest directive from `line` up to `least` that opens a region, shares out work or is a
// barrier; NULL if there is none.
const struct directive *source_directive_above(struct source_files *files, row_id file,
                                               int32_t line, int32_t least);
// The line itself if it may touch memory; else the one that last did so in its loop, if any.
int32_t source_access_before(struct source_files *files, row_id file, int32_t line);
