// Weighed samples in the formats of other tools. With CODE_BY_CONSTRUCT the bodies of parallel and
// task constructs are frames of their own; otherwise they are their source function, as in `top`.
#pragma once

#include "analysis/code/call_graph.h"

// One line for each stack, as flame graph tools read it. CODE_BY_LINE adds each frame's line.
void export_folded(FILE *file, const struct weights *weights, enum code_grouping grouping);
// A gzipped profile.proto, with each sample's thread, region and state as labels.
struct error *export_pprof(FILE *file, const struct weights *weights, const struct filter *filter,
                           enum code_grouping grouping);
// One row for each thread, region, state and innermost line.
void export_csv(FILE *file, const struct weights *weights, const struct filter *filter,
                enum code_grouping grouping);
void export_dot(FILE *file, const struct call_graph *graph, const struct weights *weights,
                const struct filter *filter);
// Trace events: a track for each thread, with its regions and states, and marks for its samples.
void export_perfetto(FILE *file, const struct weights *weights, const struct filter *filter,
                     enum code_grouping grouping);
