// Source files as lines that are fit to show. The text comes from the profile, or from a source
// tree that has moved. Each file is split into lines when it is first asked for, and then cached.
#pragma once

#include "profile/profile.h"
#include "symbols/directives.h"

// Paths that begin with the folder `from` are looked for under `to`.
struct source_move {
    const char *from, *to;
};

struct source_lines {
    const char **lines;   // Without line ends, and with tabs expanded; the bytes are the file's.
    int32_t count;        // 0 if the text is not available.
    const char *moved_to; // Where the text was read, if not in the profile; else NULL.
    bool known;
    struct outline *outline; // NULL until advice asks for it.
};

// Set the first three fields and zero the rest. Lines last until `source_files_deinit`.
struct source_files {
    const struct profile *profile;
    const struct source_move *moves;
    size_t move_count;
    struct source_lines *files;
    struct pool pool;
};

// Text in the profile comes first, unless it had changed since the build.
const struct source_lines *source_files_read(struct source_files *files, row_id file);
// NULL if the file or the line is not there. `file` may be NO_ID.
const char *source_files_line(struct source_files *files, row_id file, int32_t line);
// The line with its blanks reduced to single ones between words; "" if it is not there.
const char *source_files_quote(struct source_files *files, row_id file, int32_t line);
void source_files_deinit(struct source_files *files); // Suits SCOPED.
