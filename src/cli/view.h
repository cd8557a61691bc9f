// What the commands that read a profile share: finding it, the filters, and the output format.
//
// A view is one open job: its profile, the filter that the options describe, and the document that
// the command fills and then prints. The view owns all three. A job may be a file, a folder of
// ranks or an unfinished spool, and a command need not know which.
#pragma once

#include "cli/options.h"
#include "profile/job.h"
#include "query/filter.h"
#include "report/table/table.h"

// For `struct command`'s groups.
extern const struct option_group filter_group; // --focus, --region and the rest
extern const struct option_group format_group; // --format, --table, --explain

// For the descriptions of commands that take one.
#define PROFILE_HELP                                                                            \
    "PROFILE is a file, or the folder or the files of one MPI job. Left out, it is the newest " \
    "profile in the current folder."

// Declare it as `SCOPED(view_deinit) struct view view = {0};`.
struct view {
    const char *path;
    struct profile *profile;
    struct filter *filter;
    struct document document; // For the command's report to fill.
};

void view_deinit(struct view *view);

// Sorts the profiles, folders and spools that `paths` names into jobs.
struct error *view_list_jobs(char *const *paths, int count, struct job_list *ret);
// The same for the operands from number `first` on, or else for the newest profile. A folder with
// MPI jobs stands for the newest one.
struct error *view_list_operands(struct invocation *call, int first, struct job_list *ret);
// Prints what was left out of the list.
void view_warn_of_files(const struct job_list *list);
// What to call a job: its file, or the folder of its ranks.
const char *view_job_path(struct pool *pool, const struct job *job);
struct error *view_read_job(const struct job_list *list, const struct job *job,
                            enum profile_parts parts, struct profile **ret);

// Reads a job and resolves the filters against it. `frames` stands in for a missing --frames.
struct error *view_open_job(struct view *view, struct invocation *call, const struct job_list *list,
                            const struct job *job, enum profile_parts parts,
                            enum frame_mode frames);
// The same for the one job that view_list_operands finds from operand number `operand` on.
struct error *view_open(struct view *view, struct invocation *call, int operand,
                        enum profile_parts parts, enum frame_mode frames);

// Refuses options of `format_group` that do not go together. For commands with much to do first.
struct error *view_check_format(struct invocation *call);
// Writes a document to standard output, as the options of `format_group` ask.
struct error *view_print(struct invocation *call, const struct document *document);
