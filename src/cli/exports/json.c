// `ompscope export json`
#include "report/json.h"
#include "cli/exports.h"
#include "report/profile_json.h"

static struct error *write_json(struct invocation *call, const struct view *view, FILE *file)
{
    TRY(options_refuse(
        call, "by|clock",
        "does not apply to json, which has every clock and blame, by function and by line"));
    SCOPED(summary_deinit) struct summary summary;
    summary_init(&summary, view->filter, (struct bands){0});
    json_write(json_from_profile(&summary), file);
    return NULL;
}

const struct export_format json_export = {
    .name = "json",
    .frames = FRAMES_SYSTEM,
    .write = write_json,
};
