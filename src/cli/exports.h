// The formats of `ompscope export`.
// exports/NAME.c defines `const struct export_format NAME_export`, and the build finds it.
#pragma once

#include "cli/view.h"

struct export_format {
    const char *name;
    enum frame_mode frames; // Stands in for a missing --frames.
    bool binary;            // It is not written to a terminal.
    struct error *(*write)(struct invocation *call, const struct view *view, FILE *file);
};
