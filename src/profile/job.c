#include "profile/job.h"

#include "base/index.h"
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
        .ended = run->started_at + run->elapsed_s,
        .merged = profile->runs.count > 1,
    };
}

static struct error *list_candidates(const char *folder, struct job *job)
{
    SCOPED(free_pointer) struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, versionsort);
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

// A launcher may give two jobs one name. Of a rank that comes twice, the older profile belongs
// to the earlier job, and so does every rank that began before that one ended.
static void keep_newest_job(struct job *job)
{
    VECTOR_SORT(&job->members, compare_newest_first);
    const struct job_member newest = job->members.items[0];
    SCOPED(index_deinit) struct index ranks = {0};
    size_t kept = 0;
    double earlier_job_ended = -INFINITY;
    VECTOR_EACH (member, &job->members) {
        if (standing_of(member) != standing_of(&newest) || (member->merged && kept > 0) ||
            member->rank_count != newest.rank_count || strcmp(member->name, newest.name) != 0)
            continue;
        bool added;
        index_add(&ranks, &member->rank, sizeof member->rank, &added);
        if (added || member->rank < 0)
            job->members.items[kept++] = *member;
        else
            earlier_job_ended = fmax(earlier_job_ended, member->ended);
    }
    while (kept > 1 && job->members.items[kept - 1].began < earlier_job_ended)
        kept--;
    job->members.count = kept;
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
                 "%s also holds %zu profile%s that %s not of its newest job and left out", folder,
                 others, others == 1 ? "" : "s", others == 1 ? "is" : "are");
    return NULL;
}
