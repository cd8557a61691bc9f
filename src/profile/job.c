#include "profile/job.h"

#include "base/index.h"
#include "base/units.h"
#include "profile/file/read.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>

enum standing { STANDING_MERGED, STANDING_ALONE, STANDING_RANK };

void job_deinit(struct job *job)
{
    vector_deinit(&job->members);
    vector_deinit(&job->warnings);
    pool_deinit(&job->pool);
}

void job_warn(struct job *job, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(free_pointer) char *message = string_vformat(format, arguments);
    va_end(arguments);
    *VECTOR_ADD(&job->warnings) =
        (struct warning_row){0, NO_ID, code, pool_string(&job->pool, message)};
}

static void add_candidate(struct job *job, const char *path)
{
    SCOPED(profile_release) struct profile *profile = NULL;
    struct error *error = profile_read_runs(path, &profile);
    if (error) {
        job_warn(job, JOB_WARNING "unreadable_profile", "%s", error->message);
        error_destroy(error);
        return;
    }
    const struct run_row *run = &profile->runs.items[0];
    *VECTOR_ADD(&job->members) = (struct job_member){
        .path = path,
        .name = pool_string(&job->pool, run->job),
        .rank = run->rank,
        .rank_count = run->rank_count,
        .began = run->started_at,
        .ended = run->started_at + fmax(run->elapsed_s, 0),
        .merged = profile->runs.count > 1,
    };
}

static struct error *list_candidates(const char *folder, struct job *job)
{
    SCOPED(free_pointer) struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0 && errno == ENOTDIR)
        return error_format("%s is a file; name the folder that holds the profiles", folder);
    if (count < 0)
        return error_from_errno(errno, "cannot read the folder %s", folder);
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    size_t spools = 0;
    for (int at = 0; at < count; at++) {
        const char *name = entries[at]->d_name;
        spools += fnmatch("*.ompscope.spool", name, FNM_PERIOD) == 0;
        if (fnmatch("*.ompscope", name, FNM_PERIOD) == 0 && entries[at]->d_type != DT_DIR)
            add_candidate(job, pool_format(&job->pool, "%s%s%s", folder, separator, name));
        free(entries[at]);
    }
    if (spools > 0)
        job_warn(job, JOB_WARNING "unfinished_rank",
                 "%zu recording%s in %s still under way or cut short; `ompscope recover` makes "
                 "profiles of the latter",
                 spools, spools == 1 ? " is" : "s are", folder);
    return NULL;
}

static enum standing standing_of(const struct job_member *member)
{
    if (member->merged)
        return STANDING_MERGED;
    return member->rank < 0 ? STANDING_ALONE : STANDING_RANK;
}

static int compare_newest_first(const void *left, const void *right)
{
    const struct job_member *a = left, *b = right;
    if (standing_of(a) != standing_of(b))
        return ORDER(standing_of(b), standing_of(a));
    return a->began != b->began ? ORDER(b->began, a->began) : strcmp(a->path, b->path);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct job_member *a = left, *b = right;
    return a->rank != b->rank ? ORDER(a->rank, b->rank) : strverscmp(a->path, b->path);
}

static bool is_of_same_job(const struct job_member *member, const struct job_member *newest)
{
    return standing_of(member) == standing_of(newest) && !member->merged &&
           member->rank_count == newest->rank_count && strcmp(member->name, newest->name) == 0;
}

// A launcher may give two jobs one name, which shows in ranks that come twice. The later job had
// begun when the first of those was recorded again. Members are newest first.
static void drop_earlier_runs_of_ranks(struct job *job)
{
    SCOPED(index_deinit) struct index ranks = {0};
    struct job_member *members = job->members.items;
    double job_began = INFINITY;
    VECTOR_EACH (member, &job->members) {
        bool added;
        int32_t newest = index_add(&ranks, &member->rank, sizeof member->rank, &added);
        if (added)
            members[newest] = *member;
        else
            job_began = fmin(job_began, members[newest].began);
    }
    job->members.count = 0;
    for (size_t at = 0; at < ranks.keys.count; at++)
        if (isinf(job_began) || !(members[at].ended < job_began))
            members[job->members.count++] = members[at];
}

static void keep_newest_job(struct job *job)
{
    VECTOR_SORT(&job->members, compare_newest_first);
    struct job_member *members = job->members.items;
    size_t kept = 1;
    for (size_t at = 1; at < job->members.count; at++)
        if (is_of_same_job(&members[at], &members[0]))
            members[kept++] = members[at];
    job->members.count = kept;
    if (standing_of(&members[0]) == STANDING_RANK)
        drop_earlier_runs_of_ranks(job);
    VECTOR_SORT(&job->members, compare_ranks);
}

struct error *job_find(const char *folder, struct job *job)
{
    TRY(list_candidates(folder, job));
    size_t found = job->members.count;
    if (found == 0 && job->warnings.count > 0)
        return error_format("%s", job->warnings.items[0].message);
    if (found == 0)
        return error_format("the folder %s has no profile (*.ompscope); record into it with "
                            "`ompscope record -o %s -- PROGRAM`",
                            folder, folder);
    keep_newest_job(job);
    size_t others = found - job->members.count;
    if (others > 0)
        job_warn(job, JOB_WARNING "other_profiles",
                 "left out %zu profile%s in %s that %s of its newest job", others, PLURAL(others),
                 folder, others == 1 ? "is no rank" : "are no ranks");
    return NULL;
}
