#include "record/destination.h"

#include "host/system_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

// Without locks, a spool counts as live for this long after its last change. A recorder writes
// twice a second, but a network file system can show that late.
enum { LONGEST_SILENCE_S = 60 };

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

bool destination_is_live(const char *spool_path)
{
    SCOPED(close_descriptor) int descriptor = open(spool_path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    // If the name stands for another file by now, a recorder has just compacted the spool.
    if (descriptor >= 0 && flock(descriptor, LOCK_SH | LOCK_NB) == 0)
        return destination_exists(spool_path) && !system_path_names_file(spool_path, descriptor);
    if (errno == EWOULDBLOCK)
        return true;
    // The file system has no locks, or the spool is another user's.
    struct stat status;
    return stat(spool_path, &status) == 0 && time(NULL) - status.st_mtime < LONGEST_SILENCE_S;
}

void destination_remove_pending(const char *path)
{
    SCOPED(free_pointer) char *pending = string_format("%s" PENDING_SUFFIX, path);
    unlink(pending);
}

// Renames NAME.ompscope.spool to NAME.kept.ompscope.spool, numbered if that or its profile exists.
// Gives the new name, or NULL and errno.
static char *set_spool_aside(const struct destination *destination)
{
    const char *path = destination->path, *suffix = strrchr(path, '.');
    size_t length =
        suffix && strcmp(suffix, PROFILE_SUFFIX) == 0 ? (size_t)(suffix - path) : strlen(path);
    SCOPED(free_pointer) char *stem = string_format("%.*s.kept", (int)length, path);
    for (unsigned number = 1;; number++) {
        SCOPED(free_pointer) char *profile = numbered_name(stem, number);
        SCOPED(free_pointer) char *spool = string_format("%s" SPOOL_SUFFIX, profile);
        if (!destination_exists(profile) && !destination_exists(spool))
            return rename(destination->spool_path, spool) == 0 ? string_copy(spool) : NULL;
    }
}

// Takes over `path`. Gives 0 or an errno.
static int claim(struct destination *destination, char *path)
{
    free(destination->path);
    free(destination->spool_path);
    free(destination->pending_path);
    destination->path = path;
    destination->spool_path = string_format("%s" SPOOL_SUFFIX, path);
    destination->pending_path = string_format("%s" PENDING_SUFFIX, path);
    destination->spool = open(destination->spool_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (destination->spool < 0)
        return errno;
    // The lock shows that the spool is live. A network file system may refuse it.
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
        // The check follows the claim, so that no other recorder can finish a profile there in
        // between.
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
    if (failure != EEXIST)
        return explain_claim(failure, path);
    if (destination_is_live(destination->spool_path))
        return error_format("a recorder is still writing %s; wait for it, or choose another name "
                            "with -o",
                            destination->spool_path);
    // A spool is empty if its disk was full from the start.
    struct stat status;
    if (stat(destination->spool_path, &status) == 0 && status.st_size == 0)
        unlink(destination->spool_path);
    else if (!(destination->earlier_spool = set_spool_aside(destination)))
        return explain_claim(errno, path);
    destination_remove_pending(path);
    return explain_claim(claim(destination, string_copy(path)), path);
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
    return claim_name(ret, request);
}

void destination_deinit(struct destination *destination)
{
    close_descriptor(&destination->spool);
    free(destination->earlier_spool);
    free(destination->path);
    free(destination->spool_path);
    free(destination->pending_path);
    free(destination->folder);
    *destination = DESTINATION_NONE;
}

void destination_remove_spool(struct destination *destination)
{
    if (destination->spool < 0)
        return;
    // Where locks do not reach from host to host, another recorder may have taken over the name.
    bool own = system_path_names_file(destination->spool_path, destination->spool);
    close(destination->spool);
    destination->spool = -1;
    if (own)
        unlink(destination->spool_path);
}

char *destination_keep_spool(struct destination *destination)
{
    char *name = system_path_names_file(destination->spool_path, destination->spool)
                     ? set_spool_aside(destination)
                     : NULL;
    return name ? name : string_copy(destination->spool_path);
}
