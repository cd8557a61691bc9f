// Makes and applies edits of directives. An edit replaces as few bytes as it can, so the file keeps
// its line ends, indentation, comments and continuation lines, and several edits of one directive
// combine. An edit that cannot be made is zeroed.
#pragma once

#include "analysis/advice/advisor.h"
#include "analysis/scaling/tuning.h"

struct editor {
    struct advisor advisor; // Has what schedule.h needs, and takes no findings.
    const bool *is_editable;
    struct pool *pool;
    candidate_list *candidates;
    double least_s; // A smaller loss is not worth a build.

    // The place that is being edited.
    struct source_location place;
    const struct file_row *file;
    const struct outline *outline;
    const struct directive *directive; // May be NULL.
};

// Tells whether the place can be edited. All that follows is about that place.
bool editor_move_to(struct editor *editor, struct source_location place);

// The bytes of a word in the directive, with its parentheses.
struct edit editor_find_word(const struct editor *editor, const char *word);
bool editor_fits_line(const struct editor *editor, struct edit edit);
struct edit editor_clause_added(const struct editor *editor, const char *clause);
// Takes a variable out of the first clause of this name.
struct edit editor_name_unlisted(const struct editor *editor, const char *clause, const char *name);
struct edit editor_line_replaced(const struct editor *editor, const char *code);
struct edit editor_lines_removed(const struct editor *editor, struct line_range lines);

// `change` is the title. Changes at one place exclude each other if they start with the same word.
struct tuning_candidate *editor_propose(struct editor *editor, const char *change, double promise_s,
                                        const struct edit *edits, size_t count);
// The clause takes the place of any of its name. Gives NULL if it does not fit the line.
struct tuning_candidate *editor_propose_clause(struct editor *editor, const char *clause,
                                               double promise_s);

// The file's text with the choice's edits.
const char *edits_apply(const struct choice *choice, const struct file_row *file,
                        struct pool *pool);
