// `ompscope merge`
#include "base/units.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "cli/view.h"
#include "profile/folder.h"
#include "record/publish.h"

#include <limits.h>

static struct error *run(struct invocation *call)
{
    const char *path = option_text(call, "output");
    bool force = option_given(call, "force");
    if (!path)
        return usage_error(call, "name the merged profile with -o");
    TRY(destination_check_free(path, force));

    SCOPED(job_list_deinit) struct job_list list = {0};
    TRY(view_list_operands(call, 0, &list));
    TRY(as_usage_error(call, job_list_check_single(&list)));
    SCOPED(profile_release) struct profile *profile = NULL;
    struct error *error = view_read_job(&list, &list.jobs.items[0], PROFILE_ALL, &profile);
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
    .purpose = "make one profile from those of an MPI job's ranks",
    .operands = "FOLDER | PROFILE...",
    .description =
        "Every view reads a folder too, and shows the same; the merged file is smaller, opens "
        "faster and is easier to copy. It holds the ranks of the folder's newest job, each with "
        "all "
        "its figures, and says which are missing. With very many ranks, timelines become coarser.",
    .examples = "ompscope merge -o job.ompscope ranks",
    .operands_least = 1,
    .operands_most = INT_MAX,
    .options =
        (const struct option_spec[]){
            {"output", "PROFILE", "the file to write; required", 'o'},
            {"force", NULL, "replace that file if it exists", 'f'},
            {0},
        },
    .run = run,
};
