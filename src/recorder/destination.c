#include "recorder/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

enum { RESERVE_BYTES = 1 << 20 };

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool destination_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static char *numbered_name(const char *stem, unsigned number)
{
    return number == 1 ? string_format("%s" PROFILE_SUFFIX, stem)
                       : string_format("%s.%u" PROFILE_SUFFIX, stem, number);
}

int destination_create_beside(const char *path, char **ret_name)
{
    *ret_name = string_format("%s.XXXXXX.part", path);
    return mkostemps(*ret_name, strlen(".part"), O_CLOEXEC);
}

static int reserve_space(const char *path)
{
    SCOPED(free_pointer) char *name = NULL;
    int descriptor = destination_create_beside(path, &name);
    if (descriptor < 0)
        return -1;
    unlink(name);
    // The spool and the program need room too.
    struct statvfs disk;
    if (fstatvfs(descriptor, &disk) == 0)
        fallocate(descriptor, 0, 0,
                  (off_t)LESSER(disk.f_bavail / 4 * 3 * disk.f_frsize, RESERVE_BYTES));
    return descriptor;
}

// Takes over `path`. Gives 0 or an errno.
static int claim(struct destination *destination, char *path)
{
    free(destination->path);
    free(destination->spool_path);
    destination->path = path;
    destination->spool_path = string_format("%s" SPOOL_SUFFIX, path);
    destination->spool =
        open(destination->spool_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (destination->spool < 0)
        return errno;
    // Only a courtesy to `recover`: network file systems may refuse it.
    flock(destination->spool, LOCK_EX | LOCK_NB);
    return 0;
}

static struct error *explain_claim(int failure, const char *path)
{
    if (!failure)
        return NULL;
    return error_format("cannot write %s: %s; name another place with -o", path, strerror(failure));
}

static struct error *claim_unused_name(struct destination *destination, const char *stem)
{
    destination->force = false;
    for (unsigned number = 1;; number++) {
        int failure = claim(destination, numbered_name(stem, number));
        // Looking after claiming leaves no moment at which another recorder could finish there.
        if (!failure && destination_exists(destination->path))
            destination_remove_spool(destination);
        else if (failure != EEXIST)
            return explain_claim(failure, destination->path);
    }
}

struct error *destination_check_free(const char *path, bool force)
{
    struct stat status;
    if (path[0] == '\0')
        return error_format("the output's name is empty; give one after -o");
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_format("%s is not a file; name another place with -o", path);
    if (!force && destination_exists(path))
        return error_format("%s already exists; choose another name with -o, or replace it with "
                            "--force",
                            path);
    return NULL;
}

static struct error *claim_given_name(struct destination *destination, const char *path)
{
    TRY(destination_check_free(path, destination->force));
    int failure = claim(destination, string_copy(path));
    if (failure == EEXIST)
        return error_format("%s exists: a recording is under way there, or was cut short; run "
                            "`ompscope recover` on it, remove it, or choose another name with -o",
                            destination->spool_path);
    return explain_claim(failure, path);
}

// Every rank makes the same choice without asking the others.
static char *default_job_folder(const char *program)
{
    for (unsigned number = 1;; number++) {
        char *name = numbered_name(program, number);
        if (!destination_exists(name) || is_folder(name))
            return name;
        free(name);
    }
}

static struct error *claim_rank_name(struct destination *destination,
                                     const struct destination_request *request)
{
    const struct launcher *launcher = request->launcher;
    destination->folder =
        request->path ? string_copy(request->path) : default_job_folder(request->program);
    if (mkdir(destination->folder, 0777) != 0 && errno != EEXIST)
        return explain_claim(errno, destination->folder);
    if (!is_folder(destination->folder))
        return error_format("%s is a file, but under %s -o names a folder for all ranks",
                            destination->folder, launcher->name);
    SCOPED(free_pointer)
    char *stem =
        string_format("%s/rank%04d.%s", destination->folder, launcher->rank, launcher->job);
    return claim_unused_name(destination, stem);
}

static struct error *claim_name(struct destination *destination,
                                const struct destination_request *request)
{
    if (request->launcher->name)
        return claim_rank_name(destination, request);
    if (!request->path)
        return claim_unused_name(destination, request->program);
    if (!is_folder(request->path))
        return claim_given_name(destination, request->path);
    const char *separator = request->path[strlen(request->path) - 1] == '/' ? "" : "/";
    SCOPED(free_pointer)
    char *stem = string_format("%s%s%s", request->path, separator, request->program);
    return claim_unused_name(destination, stem);
}

struct error *destination_claim(const struct destination_request *request, struct destination *ret)
{
    *ret = DESTINATION_NONE;
    ret->force = request->force;
    TRY(claim_name(ret, request));
    ret->reserve = reserve_space(ret->path);
    if (ret->reserve >= 0)
        return NULL;
    struct error *error = explain_claim(errno, ret->path);
    destination_remove_spool(ret);
    return error;
}

void destination_deinit(struct destination *destination)
{
    close_descriptor(&destination->spool);
    close_descriptor(&destination->reserve);
    free(destination->path);
    free(destination->spool_path);
    free(destination->folder);
    *destination = DESTINATION_NONE;
}

void destination_remove_spool(struct destination *destination)
{
    if (destination->spool < 0)
        return;
    close(destination->spool);
    destination->spool = -1;
    unlink(destination->spool_path);
}
