#include "cli/summary.h"

#include "cli/console.h"
#include "report/summary.h"

struct error *summary_print_recorded(const char *path, bool warnings_only)
{
    SCOPED(profile_release) struct profile *profile = NULL;
    TRY(profile_read(path, PROFILE_BASIC, &profile));
    SCOPED(filter_release) struct filter *filter = NULL;
    TRY(filter_create(profile, NULL, &filter));
    SCOPED(summary_deinit) struct summary summary;
    summary_init(&summary, filter, (struct bands){0});

    struct output out = console_output(stderr);
    if (warnings_only) {
        summary_write_warnings(&summary.audit, &out, "ompscope: warning: ");
        return NULL;
    }
    fputc('\n', stderr);
    summary_write_text(&summary, &out, path);
    return NULL;
}
