#include "cli/graph.h"

#include "report/export/stack_formats.h"

struct error *graph_write_dot(struct invocation *call, const struct view *view,
                              struct cutoff cutoff, FILE *file)
{
    SCOPED(code_view_deinit) struct code_view code = {0};
    TRY(code_view_init_whole_stacks(&code, call, view, CODE_BY_CONSTRUCT));
    SCOPED(call_graph_deinit) struct call_graph graph;
    call_graph_init(&graph, code.weights, code.grouping, cutoff.limit, cutoff.threshold);
    export_dot(file, &graph, code.weights, view->filter);
    return NULL;
}
