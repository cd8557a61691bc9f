#include "profile/job.h"

#include "base/index.h"
#include "base/units.h"
#include "profile/file/read.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

void job_list_deinit(struct job_list *list)
{
    VECTOR_EACH (job, &list->jobs)
        vector_deinit(&job->members);
    vector_deinit(&list->jobs);
    vector_deinit(&list->files);
    vector_deinit(&list->warnings);
    pool_deinit(&list->pool);
}

static void add_warning(struct job_list *list, const char *folder, enum warning warning,
                        const char *message)
{
    VECTOR_PUSH(&list->warnings, (struct job_warning){folder, warning, message});
}

// Only some ranks of a job may have the batch job's number before a dash.
static const char *launch_of(const struct run_row *run)
{
    const char *dash = strrchr(run->job, '-');
    return dash ? dash + 1 : run->job;
}

static struct error *add_file(struct job_list *list, const char *path, const char *folder)
{
    SCOPED(profile_release) struct profile *profile = NULL;
    TRY(profile_read_runs(path, &profile));
    const struct run_row *run = &profile->runs.items[0];
    VECTOR_PUSH(&list->files, (struct job_member){
                                  .path = path,
                                  .folder = folder,
                                  .name = pool_string(&list->pool, launch_of(run)),
                                  .identity = pool_format(&list->pool, "%s\n%s\n%d\n%a", run->host,
                                                          run->job, run->rank, run->started_at),
                                  .rank = run->rank,
                                  .rank_count = run->rank_count,
                                  .began = run->started_at,
                                  .ended = run->started_at + fmax(run->elapsed_s, 0),
                                  .runs = profile->runs.count,
                                  .position = list->files.count,
                              });
    return NULL;
}

void job_list_add_unread(struct job_list *list, const char *path)
{
    VECTOR_PUSH(
        &list->files,
        (struct job_member){
            .path = path, .identity = path, .rank = -1, .runs = 1, .position = list->files.count});
}

static struct error *add_folder(struct job_list *list, const char *folder)
{
    SCOPED(free_pointer) struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        return error_from_errno(errno, "cannot read the folder %s", folder);
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    size_t spools = 0, files_before = list->files.count, warnings_before = list->warnings.count;
    for (int at = 0; at < count; at++) {
        const char *name = entries[at]->d_name;
        spools += fnmatch("*.ompscope.spool", name, FNM_PERIOD) == 0;
        struct error *error = NULL;
        if (fnmatch("*.ompscope", name, FNM_PERIOD) == 0 && entries[at]->d_type != DT_DIR)
            error =
                add_file(list, pool_format(&list->pool, "%s%s%s", folder, separator, name), folder);
        if (error)
            add_warning(list, folder, WARNING_FOLDER_UNREADABLE_PROFILE,
                        pool_string(&list->pool, error->message));
        error_destroy(error);
        free(entries[at]);
    }
    if (spools > 0)
        add_warning(list, folder, WARNING_FOLDER_UNFINISHED_RANK,
                    pool_format(&list->pool,
                                "%zu recording%s in %s still under way or cut short; `ompscope "
                                "recover` makes profiles of the latter",
                                spools, spools == 1 ? " is" : "s are", folder));
    if (list->files.count > files_before)
        return NULL;
    if (list->warnings.count > warnings_before)
        return error_format("%s", list->warnings.items[warnings_before].message);
    return error_format("the folder %s has no profile (*.ompscope); record into it with "
                        "`ompscope record -o %s -- PROGRAM`",
                        folder, folder);
}

struct error *job_list_add(struct job_list *list, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return add_folder(list, path);
    return add_file(list, path, NULL);
}

static bool is_one_rank(const struct job_member *member)
{
    return member->rank >= 0 && member->runs == 1;
}

static void drop_copies(struct job_list *list)
{
    SCOPED(index_deinit) struct index seen = {0};
    struct job_member *files = list->files.items;
    VECTOR_EACH (file, &list->files) {
        bool added;
        int32_t first = index_add_string(
            &seen, pool_format(&list->pool, "%s\n%zu", file->identity, file->runs), &added);
        if (added)
            files[first] = *file;
        else
            add_warning(
                list, file->folder, WARNING_FOLDER_REPEATED_PROFILE,
                strcmp(file->path, files[first].path) == 0
                    ? pool_format(&list->pool, "%s is named twice, and counts once", file->path)
                    : pool_format(&list->pool, "%s is the same run as %s, and counts once",
                                  file->path, files[first].path));
    }
    list->files.count = seen.keys.count;
}

static int compare_newest_first(const void *left, const void *right)
{
    const struct job_member *a = left, *b = right;
    return a->began != b->began ? ORDER(b->began, a->began) : ORDER(a->position, b->position);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct job_member *a = left, *b = right;
    return ORDER(a->rank, b->rank);
}

static int compare_positions(const void *left, const void *right)
{
    const struct job *a = left, *b = right;
    return ORDER(a->position, b->position);
}

static bool has_same_job_name(const struct job_member *a, const struct job_member *b)
{
    return is_one_rank(a) && is_one_rank(b) && a->rank_count == b->rank_count &&
           strcmp(a->name, b->name) == 0;
}

// A launcher may give two jobs one name, which shows in ranks that come twice. The later job had
// begun when the first of those was recorded again. Gives -INFINITY if no rank comes twice.
static double start_of_newest_job(const struct job_list *list)
{
    SCOPED(index_deinit) struct index ranks = {0};
    SCOPED(vector_deinit) VECTOR(double) newest_starts = {0};
    double start = INFINITY;
    VECTOR_EACH (file, &list->files) {
        if (!has_same_job_name(file, list->files.items))
            continue;
        bool added;
        int32_t number = index_add(&ranks, &file->rank, sizeof file->rank, &added);
        if (added)
            VECTOR_PUSH(&newest_starts, file->began);
        else
            start = fmin(start, newest_starts.items[number]);
    }
    return isinf(start) ? -INFINITY : start;
}

// Moves the first file, which is the newest, and the other ranks of its job out of `list->files`.
static struct job take_newest_job(struct job_list *list)
{
    const struct job_member newest = list->files.items[0];
    struct job job = {.began = newest.began, .position = SIZE_MAX};
    double start = start_of_newest_job(list);
    SCOPED(index_deinit) struct index ranks = {0};
    size_t left = 0;
    VECTOR_EACH (file, &list->files) {
        bool belongs = file == list->files.items ||
                       (has_same_job_name(file, &newest) && !(file->ended < start));
        if (belongs)
            index_add(&ranks, &file->rank, sizeof file->rank, &belongs);
        if (!belongs) {
            list->files.items[left++] = *file;
            continue;
        }
        VECTOR_PUSH(&job.members, *file);
        if (file->position < job.position) {
            job.position = file->position;
            job.folder = file->folder;
        }
    }
    list->files.count = left;
    VECTOR_SORT(&job.members, compare_ranks);
    return job;
}

static void remove_emptied_jobs(struct job_list *list)
{
    size_t kept = 0;
    VECTOR_EACH (job, &list->jobs)
        if (job->members.count > 0)
            list->jobs.items[kept++] = *job;
    list->jobs.count = kept;
}

static bool job_holds(const struct job *job, const char *identity)
{
    VECTOR_EACH (member, &job->members)
        if (is_one_rank(member) && strcmp(member->identity, identity) == 0)
            return true;
    return false;
}

// Where a job is there both merged and as its ranks' files, the form with more ranks stays.
static void drop_merged_twins(struct job_list *list)
{
    VECTOR_EACH (merged, &list->jobs) {
        VECTOR_EACH (job, &list->jobs) {
            if (merged->members.count != 1 || merged->members.items[0].runs == 1)
                break;
            if (!job_holds(job, merged->members.items[0].identity))
                continue;
            vector_deinit(job->members.count < merged->members.items[0].runs ? &job->members
                                                                             : &merged->members);
        }
    }
    remove_emptied_jobs(list);
}

void job_list_group(struct job_list *list)
{
    drop_copies(list);
    VECTOR_SORT(&list->files, compare_newest_first);
    while (list->files.count > 0)
        VECTOR_PUSH(&list->jobs, take_newest_job(list));
    drop_merged_twins(list);
    VECTOR_SORT(&list->jobs, compare_positions);
}

bool job_has_ranks(const struct job *job)
{
    return job->members.items[0].rank >= 0;
}

const struct job *job_list_newest(const struct job_list *list, const char *folder)
{
    const struct job *newest = NULL;
    VECTOR_EACH (job, &list->jobs) {
        if (job->folder != folder || job->members.count == 0)
            continue;
        int order = newest ? ORDER(job_has_ranks(job), job_has_ranks(newest)) : 1;
        if (order > 0 || (order == 0 && job->began > newest->began))
            newest = job;
    }
    return newest;
}

void job_list_drop_earlier_jobs(struct job_list *list)
{
    VECTOR_EACH (newest, &list->jobs) {
        const char *folder = newest->folder;
        if (!folder || job_list_newest(list, folder) != newest || !job_has_ranks(newest))
            continue;
        size_t others = 0;
        VECTOR_EACH (job, &list->jobs) {
            if (job != newest && job->folder == folder) {
                others += job->members.count;
                vector_deinit(&job->members);
            }
        }
        if (others > 0)
            add_warning(list, folder, WARNING_FOLDER_OTHER_PROFILES,
                        pool_format(&list->pool,
                                    "left out %zu profile%s in %s that %s of its newest job",
                                    others, PLURAL(others), folder,
                                    others == 1 ? "is no rank" : "are no ranks"));
    }
    remove_emptied_jobs(list);
}

struct error *job_list_check_single(const struct job_list *list)
{
    static const char several[] = "`diff`, `scale` and `html` take several";
    if (list->jobs.count == 1)
        return NULL;
    const struct job *first = &list->jobs.items[0], *last = first + list->jobs.count - 1;
    const char *path = first->members.items[0].path, *other = last->members.items[0].path;
    if (first->folder && first->folder == last->folder)
        return error_format("%s holds %zu separate runs, not the ranks of one job; name one of "
                            "them, such as %s (%s)",
                            first->folder, list->jobs.count, other, several);
    return error_format("%s and %s are of separate runs; name one run, or the files or the folder "
                        "of one job (%s)",
                        path, other, several);
}
