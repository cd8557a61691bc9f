// What `graph` and `export dot` share.
#pragma once

#include "cli/code_view.h"

// Reads the options of `measure_group`; `cutoff` prunes the functions.
struct error *graph_write_dot(struct invocation *call, const struct view *view,
                              struct cutoff cutoff, FILE *file);

#define GRAPH_CUTOFF ((struct cutoff){.limit = 60, .threshold = 0.005})
