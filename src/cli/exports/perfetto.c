// `ompscope export perfetto`
#include "cli/code_view.h"
#include "cli/exports.h"
#include "report/export/stack_formats.h"

static struct error *write_perfetto(struct invocation *call, const struct view *view, FILE *file)
{
    SCOPED(code_view_deinit) struct code_view code = {0};
    TRY(code_view_init_whole_stacks(&code, call, view, CODE_BY_CONSTRUCT));
    export_perfetto(file, code.weights, view->filter, code.grouping);
    return NULL;
}

const struct export_format perfetto_export = {
    .name = "perfetto", .frames = FRAMES_USER, .write = write_perfetto};
