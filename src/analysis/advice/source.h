// Reads the program's source for advice: its directives, its loops and its language.
#pragma once

#include "analysis/places.h"
#include "analysis/source_files.h"

// A line of the source. Without debug information only `place` says where it is.
struct spot {
    row_id file; // May be NO_ID.
    struct place place;
};

enum directive_kind {
    DIRECTIVE_NONE, // Also the directives that share out no work, such as critical.
    DIRECTIVE_LOOP,
    DIRECTIVE_SECTIONS,
    DIRECTIVE_SINGLE, // Also master and masked.
    DIRECTIVE_PARALLEL,
    DIRECTIVE_BARRIER,
};

struct line_range {
    int32_t first, last;
};

struct spot spot_of_site(const struct profile *profile, struct pool *pool, row_id site);
// `file` may be NO_ID, and then the function alone names the spot.
struct spot spot_at(const struct profile *profile, struct pool *pool, const char *function,
                    row_id file, int32_t line);
bool spot_is_fortran(const struct spot *spot);
// Whether the file belongs to the compiler or a system library, which the user will not edit.
bool path_is_system(const char *path);

// Without its indentation; "" if the text is missing or is not what was compiled.
const char *source_text(struct source_files *files, row_id file, int32_t line);
enum directive_kind directive_kind_of(const char *text);
// Whether the text is an OpenMP directive that has this word, such as "atomic" or "collapse".
bool directive_has(const char *text, const char *word);
bool directive_reads_schedule(const char *text); // It has schedule(runtime).
bool directive_deals_in_turn(const char *text);  // It has schedule(static, CHUNK).
// The directive with a clause such as "schedule(dynamic)" in place of any of that name; "" if the
// text is not a whole loop directive.
const char *directive_with_clause(struct pool *pool, const char *text, const char *clause);
// The nearest line from `line` up to `least` whose directive shares out work; 0 if there is none.
int32_t source_directive_above(struct source_files *files, row_id file, int32_t line,
                               int32_t least);

// The innermost loop that starts at or before `line` and contains it, going by indentation; zeroed
// if its function has none.
struct line_range source_loop_around(struct source_files *files, row_id file, int32_t line);
// The same for a directive, whose own indentation says nothing.
struct line_range source_loop_around_directive(struct source_files *files, row_id file,
                                               int32_t directive);
// The loop that contains this one; zeroed if there is none.
struct line_range source_outer_loop(struct source_files *files, row_id file,
                                    struct line_range loop);
// Whether the directive's loop starts at once with another.
bool source_has_loop_nest(struct source_files *files, row_id file, int32_t directive);
// The line itself if it may touch memory; else the one that last did so in its loop, if any.
int32_t source_access_before(struct source_files *files, row_id file, int32_t line);
