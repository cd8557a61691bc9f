// What the commands that read a profile share: finding it, the filters, and the output format.
#pragma once

#include "analysis/filter.h"
#include "cli/options.h"
#include "report/table.h"

// For `struct command`'s groups.
extern const struct option_group filter_group; // --focus, --region and the rest
extern const struct option_group format_group; // --format, --table, --explain

// For the descriptions of commands that take one.
#define PROFILE_HELP                                                                             \
    "PROFILE is a file, or a folder of them. Left out, it is the newest profile in the current " \
    "folder."

// Declare it as `SCOPED(view_deinit) struct view view = {0};`.
struct view {
    const char *path;
    struct profile *profile;
    struct filter *filter;
    struct document document; // For the command's report to fill.
};

void view_deinit(struct view *view);

// Reads a profile, or the spool of one that was never finished.
struct error *view_read(const char *path, enum profile_parts parts, struct profile **ret);
// Reads the profile that operand number `operand` names, or the newest one if there is no such
// operand, and resolves the filters against it. `frames` stands in for a missing --frames.
struct error *view_open(struct view *view, struct invocation *call, int operand,
                        enum profile_parts parts, enum frame_mode frames);

// Refuses options of `format_group` that do not go together. For commands with much to do first.
struct error *view_check_format(struct invocation *call);
// Writes a document to standard output, as the options of `format_group` ask.
struct error *view_print(struct invocation *call, const struct document *document);
