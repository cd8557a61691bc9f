// Finds the OpenMP directives and the loops in the text of a C, C++ or Fortran file.
//
// The text is read as the compiler would, with its comments, strings and continuation lines, but
// nothing is preprocessed: both arms of an #if are seen, and no macro is expanded. Any text will
// do.
#pragma once

#include "base/pool.h"
#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

enum source_form { FORM_C, FORM_FREE_FORTRAN, FORM_FIXED_FORTRAN };

// A combined directive, such as `parallel for`, has the kind of its second part.
enum directive_kind {
    DIRECTIVE_NONE, // Any other directive.
    DIRECTIVE_LOOP, // `for`, `do` and `loop`.
    DIRECTIVE_WORKSHARE,
    DIRECTIVE_SECTIONS,
    DIRECTIVE_SINGLE,
    DIRECTIVE_MASKED, // Also `master`.
    DIRECTIVE_PARALLEL,
    DIRECTIVE_BARRIER,
    DIRECTIVE_CRITICAL,
    DIRECTIVE_ORDERED,
    DIRECTIVE_TASKGROUP,
};

// Lines count from 1, and a zeroed range is empty.
struct line_range {
    int32_t first, last;
};

static inline bool line_range_has(struct line_range range, int32_t line)
{
    return range.first > 0 && line >= range.first && line <= range.last;
}

struct directive {
    struct line_range lines; // With its continuation lines.
    struct line_range block; // The directive and its code, if it shares out work or is a region.
    enum directive_kind kind;
    enum directive_kind ends; // For Fortran's `end` directives, whose own kind is DIRECTIVE_NONE.
    bool is_parallel;
    const char *text;  // On one line, without indentation and comments.
    const char *words; // The part of the text after "#pragma omp" or the sentinel.
};

struct source_loop {
    struct line_range lines;
    bool is_counted;      // It is `for` or a `do` with a variable, and not `while`.
    const char *variable; // "" if the header has no plain one.
    const char *header;   // What is in the parentheses, or follows `do` and its label.
    // The bounds as written, if the loop counts up by one; else NULL.
    const char *lower, *upper;
    bool includes_upper;
};

struct outline {
    enum source_form form;
    VECTOR(struct directive) directives; // In the order of the text.
    VECTOR(struct source_loop) loops;    // By first line, so outer ones come before inner ones.
    VECTOR(char *) code; // Each line, with blanks for comments, strings and preprocessor lines.
    struct pool pool;
};

// `path` tells the language. A NULL `text` gives an empty outline, as zeroing does.
void outline_init(struct outline *outline, const char *path, const char *text);
void outline_deinit(struct outline *outline); // Suits SCOPED.

// These borrow from the outline, and give NULL if there is none.
const struct directive *outline_directive_at(const struct outline *outline, int32_t line);
// The innermost directive that shares out work or opens a region, and whose block has the line.
const struct directive *outline_construct_around(const struct outline *outline, int32_t line);
const struct source_loop *outline_loop_around(const struct outline *outline, int32_t line);
const struct source_loop *outline_outer_loop(const struct outline *outline,
                                             const struct source_loop *loop);
// The loop that the next statement after this line begins.
const struct source_loop *outline_loop_after(const struct outline *outline, int32_t line);

// A line's code; "" beyond the text.
static inline const char *outline_code(const struct outline *outline, int32_t line)
{
    return line >= 1 && (size_t)line <= outline->code.count ? outline->code.items[line - 1] : "";
}

// Whether it is a loop, `workshare`, `sections`, `single` or `masked`.
static inline bool directive_shares_work(const struct directive *directive)
{
    return directive->kind >= DIRECTIVE_LOOP && directive->kind <= DIRECTIVE_MASKED;
}

// Whether the directive shares out work and ends with a barrier, as it does without `nowait`.
bool outline_has_barrier(const struct outline *outline, const struct directive *directive);

// Whether the code has this name as a whole word, in either case.
bool code_has_word(const char *code, const char *word);

// A directive's name or clause, such as "taskloop" or "nowait". `directive` may be NULL.
bool directive_has(const struct directive *directive, const char *word);
// What a clause of this name has in its parentheses; "" if there is none.
const char *directive_argument(const struct directive *directive, const char *clause,
                               struct pool *pool);
// Whether any clause of this name has the word in its parentheses.
bool directive_clause_has(const struct directive *directive, const char *clause, const char *word);
// The text with a clause such as "schedule(dynamic, 4)" in place of any of that name.
const char *directive_with_clause(const struct directive *directive, const char *clause,
                                  struct pool *pool);
