// The state behind naming.h, and the rows that its parts share.
#pragma once

#include "model/naming/naming.h"
#include "symbols/directives.h"
#include "symbols/frames.h"

struct named_module {
    struct binary *binary;
    VECTOR(row_id) function_rows; // By the number of the binary's function.
};

struct source_file {
    struct timespec built; // When the oldest binary that names it was written.
    bool read;
    const char *text; // In the naming's own pool; NULL if it cannot be read.
    bool changed;
    struct outline *outline; // NULL until a directive is looked for.
};

// Each index lies beside the profile's rows of that kind, and each vector holds more about them.
struct naming {
    struct profile *profile;
    struct naming_options options;
    struct index module_keys, file_keys, frame_keys, location_keys;
    struct index generated_keys; // Beside `generated_functions`.
    VECTOR(row_id) generated_functions;
    VECTOR(struct named_module) modules;
    VECTOR(struct source_file) files;
    VECTOR(struct source_function *) functions; // NULL for a marker, and for generated code.
    source_frames scratch;
    struct pool pool;
};

static inline struct binary *binary_of(const struct naming *naming, row_id module)
{
    return naming->modules.items[module].binary;
}

row_id file_row_of(struct naming *naming, row_id module, const char *path); // NO_ID for NULL.
row_id function_row_of(struct naming *naming, row_id module, struct source_function *function);
// The innermost frame at an address.
row_id frame_row_at(struct naming *naming, struct naming_address code);

// Reads the file once, whether or not its text is to be stored.
const struct source_file *source_read(struct naming *naming, row_id file);
// Empty if the file is missing, or not as it was compiled. `file` may be NO_ID.
const struct outline *naming_outline(struct naming *naming, row_id file);
// gfortran gives a directive that is continued its last line; this gives the first.
int directive_first_line(struct naming *naming, row_id file, int line);
void source_store(struct naming *naming);
void instructions_store(struct naming *naming);
