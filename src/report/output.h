// Where a report goes, and what that place can show.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#define OUTPUT_FORMATS "text|csv|json"
enum output_format { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON };

struct output {
    FILE *file;
    enum output_format format;
    int width; // In columns; 0 if there is no limit, as in a pipe.
    bool colour;
    bool unicode;
    bool explain; // Text tables are followed by the meaning of their columns.
};
