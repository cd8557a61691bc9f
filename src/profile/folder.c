#include "profile/folder.h"

#include "base/text.h"
#include "profile/file/read.h"
#include "profile/job.h"
#include "profile/merge.h"
#include "profile/thin.h"

#define ROW_BUDGET_OF_A_JOB ((struct row_budget){.samples = 200000, .probes = 1000000})

enum { MOST_RANGES_LISTED = 8 };

static void add_member(struct job *job, const struct job_member *member, enum profile_parts parts,
                       struct merger *merger)
{
    SCOPED(profile_release) struct profile *part = NULL;
    struct error *error = profile_read_file(member->path, &profile_migrations, parts, &part);
    if (error) {
        job_warn(job, JOB_WARNING "unreadable_profile", "%s", error->message);
        error_destroy(error);
        return;
    }
    struct row_budget budget = {ROW_BUDGET_OF_A_JOB.samples / job->members.count,
                                ROW_BUDGET_OF_A_JOB.probes / job->members.count};
    if (part->runs.count == 1 && job->members.count > 1 &&
        (part->samples.count > budget.samples || part->probes.count > budget.probes))
        profile_thin(part, budget);
    merger_add(merger, part);
}

// The runs are in order of rank.
static void warn_of_missing_ranks(struct job *job, const struct profile *whole)
{
    int32_t expected = whole->runs.items[0].rank_count, next = 0, missing = 0, ranges = 0;
    const char *list = "";
    for (size_t at = 0; at <= whole->runs.count; at++) {
        int32_t rank = at < whole->runs.count ? whole->runs.items[at].rank : expected;
        if (rank > next && ranges++ < MOST_RANGES_LISTED) {
            list = pool_format(&job->pool, "%s%s%d", list, *list ? ", " : "", next);
            if (rank - 1 > next)
                list = pool_format(&job->pool, "%s-%d", list, rank - 1);
        }
        missing += GREATER(rank - next, 0);
        next = GREATER(next, rank + 1);
    }
    if (missing > 0)
        job_warn(job, JOB_WARNING "missing_ranks",
                 "rank%s %s%s %s missing; the figures are those of the other %zu",
                 missing == 1 ? "" : "s", list, ranges > MOST_RANGES_LISTED ? " and more" : "",
                 missing == 1 ? "is" : "are", whole->runs.count);
}

struct error *folder_read(const char *path, enum profile_parts parts, folder_progress *progress,
                          struct profile **ret)
{
    SCOPED(job_deinit) struct job job = {0};
    TRY(job_find(path, &job));
    SCOPED(merger_deinit) struct merger merger = {.whole = profile_create()};
    VECTOR_EACH (member, &job.members) {
        add_member(&job, member, parts, &merger);
        if (progress)
            progress((size_t)(member - job.members.items) + 1, job.members.count);
    }
    if (merger.whole->runs.count == 0)
        return error_format("%s", job.warnings.items[job.warnings.count - 1].message);
    struct profile *whole = *ret = merger_finish(&merger);
    if (!job.members.items[0].merged)
        warn_of_missing_ranks(&job, whole);
    VECTOR_EACH (warning, &job.warnings) {
        warning->message = pool_string(&whole->pool, warning->message);
        VECTOR_PUSH(&whole->warnings, *warning);
    }
    return NULL;
}

bool folder_made_warning(const struct warning_row *warning)
{
    return text_starts_with(warning->code, JOB_WARNING);
}
