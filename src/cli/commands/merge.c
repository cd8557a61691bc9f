// `ompscope merge`
#include "base/units.h"
#include "cli/console.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "profile/folder.h"
#include "recorder/publish.h"

static void show_reading(size_t done, size_t total)
{
    progress_show("reading profiles", done, total);
}

static struct error *run(struct invocation *call)
{
    const char *path = option_text(call, "output");
    bool force = option_given(call, "force");
    if (!path)
        return usage_error(call, "name the merged profile with -o");
    TRY(destination_check_free(path, force));

    SCOPED(profile_release) struct profile *profile = NULL;
    struct error *error = folder_read(call->operands[0], PROFILE_ALL, show_reading, &profile);
    if (!error) {
        progress_show("writing", 0, 0);
        error = publish_profile(profile, path, force);
    }
    progress_clear();
    TRY(error);
    VECTOR_EACH (warning, &profile->warnings)
        if (folder_made_warning(warning))
            console_message("warning: %s", warning->message);
    console_message("merged %zu profile%s into %s", profile->runs.count,
                    PLURAL(profile->runs.count), path);
    return NULL;
}

const struct command merge_command = {
    .name = "merge",
    .topic = TOPIC_DATA,
    .purpose = "make one profile from a folder of them",
    .operands = "FOLDER",
    .description =
        "Every view reads a folder too, and shows the same; the merged file is smaller, opens "
        "faster and is easier to copy. It holds the ranks of the folder's newest job, each with "
        "all "
        "its figures, and says which are missing. With very many ranks, timelines become coarser.",
    .examples = "ompscope merge -o job.ompscope ranks",
    .operands_least = 1,
    .operands_most = 1,
    .options =
        (const struct option_spec[]){
            {"output", "PROFILE", "the file to write; required", 'o'},
            {"force", NULL, "replace that file if it exists", 'f'},
            {0},
        },
    .run = run,
};
