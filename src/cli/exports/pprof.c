// `ompscope export pprof`
#include "cli/code_view.h"
#include "cli/exports.h"
#include "report/export/stack_formats.h"

static struct error *write_pprof(struct invocation *call, const struct view *view, FILE *file)
{
    SCOPED(code_view_deinit) struct code_view code = {0};
    TRY(code_view_init_whole_stacks(&code, call, view, CODE_BY_LINE));
    return export_pprof(file, code.weights, view->filter, code.grouping);
}

const struct export_format pprof_export = {
    .name = "pprof", .frames = FRAMES_USER, .binary = true, .write = write_pprof};
