#include "profile/folder.h"

#include "base/text.h"
#include "profile/file/read.h"
#include "profile/merge.h"
#include "profile/thin.h"

#include <sys/stat.h>

#define ROW_BUDGET_OF_A_JOB ((struct row_budget){.samples = 200000, .snapshots = 1000000})

enum { MOST_RANGES_LISTED = 8 };

static struct error *add_member(const struct job *job, const struct job_member *member,
                                enum profile_parts parts, struct merger *merger)
{
    SCOPED(profile_release) struct profile *part = NULL;
    TRY(profile_read_file(member->path, parts, &part));
    struct row_budget budget = {ROW_BUDGET_OF_A_JOB.samples / job->members.count,
                                ROW_BUDGET_OF_A_JOB.snapshots / job->members.count};
    if (part->runs.count == 1 && job->members.count > 1 &&
        (part->samples.count > budget.samples || part->snapshots.count > budget.snapshots))
        profile_thin(part, budget);
    merger_add(merger, part);
    return NULL;
}

static void add_warning(struct profile *whole, enum warning warning, const char *message)
{
    VECTOR_PUSH(&whole->warnings, (struct warning_row){0, NO_ID, warning_list[warning].code,
                                                       pool_string(&whole->pool, message)});
}

// The runs are in order of rank.
static void warn_of_missing_ranks(struct profile *whole)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    int32_t expected = whole->runs.items[0].rank_count, next = 0, missing = 0, ranges = 0;
    const char *list = "";
    for (size_t at = 0; at <= whole->runs.count; at++) {
        int32_t rank = at < whole->runs.count ? whole->runs.items[at].rank : expected;
        if (rank > next && ranges++ < MOST_RANGES_LISTED) {
            list = pool_format(&pool, "%s%s%d", list, *list ? ", " : "", next);
            if (rank - 1 > next)
                list = pool_format(&pool, "%s-%d", list, rank - 1);
        }
        missing += GREATER(rank - next, 0);
        next = GREATER(next, rank + 1);
    }
    if (missing > 0)
        add_warning(whole, WARNING_FOLDER_MISSING_RANKS,
                    pool_format(&pool,
                                "rank%s %s%s %s missing; the figures are those of the other %zu",
                                missing == 1 ? "" : "s", list,
                                ranges > MOST_RANGES_LISTED ? " and more" : "",
                                missing == 1 ? "is" : "are", whole->runs.count));
}

struct error *job_read(const struct job_list *list, const struct job *job, enum profile_parts parts,
                       folder_progress *progress, struct profile **ret)
{
    SCOPED(merger_deinit) struct merger merger = {.whole = profile_create()};
    SCOPED(pool_deinit) struct pool pool = {0};
    SCOPED(vector_deinit) VECTOR(const char *) failures = {0};
    VECTOR_EACH (member, &job->members) {
        struct error *error = add_member(job, member, parts, &merger);
        if (error && failures.count + 1 == job->members.count)
            return error;
        if (error)
            VECTOR_PUSH(&failures, pool_string(&pool, error->message));
        error_destroy(error);
        if (progress)
            progress((size_t)(member - job->members.items) + 1, job->members.count);
    }
    struct profile *whole = *ret = merger_finish(&merger);
    VECTOR_EACH (warning, &list->warnings)
        if (warning->folder && warning->folder == job->folder)
            add_warning(whole, warning->kind, warning->message);
    VECTOR_EACH (failure, &failures)
        add_warning(whole, WARNING_FOLDER_UNREADABLE_PROFILE, *failure);
    if (job->members.items[0].runs == 1)
        warn_of_missing_ranks(whole);
    return NULL;
}

struct error *folder_read(const char *path, enum profile_parts parts, folder_progress *progress,
                          struct profile **ret)
{
    SCOPED(job_list_deinit) struct job_list list = {0};
    TRY(job_list_add(&list, path));
    job_list_group(&list);
    job_list_drop_earlier_jobs(&list);
    TRY(job_list_check_single(&list));
    return job_read(&list, &list.jobs.items[0], parts, progress, ret);
}

bool folder_made_warning(const struct warning_row *warning)
{
    return text_starts_with(warning->code, FOLDER_WARNING_PREFIX);
}

struct error *profile_read(const char *path, enum profile_parts parts, struct profile **ret)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return folder_read(path, parts, NULL, ret);
    return profile_read_file(path, parts, ret);
}
