// `ompscope export dot`
#include "cli/exports.h"
#include "cli/graph.h"

static struct error *write_dot(struct invocation *call, const struct view *view, FILE *file)
{
    return graph_write_dot(call, view, GRAPH_CUTOFF, file);
}

const struct export_format dot_export = {.name = "dot", .frames = FRAMES_USER, .write = write_dot};
