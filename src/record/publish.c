#include "record/publish.h"

#include "host/system_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

static int move_into_place(const char *from, const char *to, bool force)
{
    if (force)
        return rename(from, to);
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    // Network file systems do not know the flag.
    if (errno != EEXIST && !destination_exists(to))
        return rename(from, to);
    errno = EEXIST;
    return -1;
}

// Puts the final name into an error's message, since the pending file is gone by the time that the
// user reads it.
static struct error *name_final_file(struct error *error, const char *pending, const char *path)
{
    char *at = error ? strstr(error->message, pending) : NULL;
    if (at)
        memmove(at + strlen(path), at + strlen(pending), strlen(at + strlen(pending)) + 1);
    return error;
}

// Some file systems cannot sync a folder, and neither can a user who may not read it.
static bool sync_folder_of(const char *path)
{
    SCOPED(free_pointer) char *copy = string_copy(path);
    SCOPED(close_descriptor) int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (folder >= 0 && fsync(folder) == 0) || errno == EINVAL || errno == EACCES;
}

struct error *publish_profile(const struct profile *profile, const char *path, bool force)
{
    destination_remove_pending(path);
    SCOPED(free_pointer) char *pending = string_format("%s" PENDING_SUFFIX, path);
    SCOPED(close_descriptor)
    int descriptor = open(pending, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return error_from_errno(errno, "cannot write %s", path);
    struct error *error = name_final_file(profile_write(profile, pending), pending, path);
    if (!error)
        fchmod(descriptor, readers_new_mode(profile->readers, descriptor));
    if (!error && fsync(descriptor) != 0)
        error = error_from_errno(errno, "cannot write %s", path);
    if (!system_path_names_file(pending, descriptor))
        return error ? error : error_format("cannot write %s: another process is writing it", path);
    if (!error && (move_into_place(pending, path, force) != 0 || !sync_folder_of(path)))
        error = error_from_errno(errno, "cannot write %s", path);
    if (error)
        unlink(pending);
    return error;
}

// Gives the file's name, or NULL.
static char *write_to_temporary_folder(const struct profile *profile)
{
    const char *folder = getenv("TMPDIR");
    SCOPED(free_pointer)
    char *path =
        string_format("%s/rescued-XXXXXX" PROFILE_SUFFIX, folder && *folder ? folder : "/tmp");
    SCOPED(close_descriptor) int descriptor = mkostemps(path, strlen(PROFILE_SUFFIX), O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    struct error *error = profile_write(profile, path);
    bool written = !error && fsync(descriptor) == 0;
    error_destroy(error);
    if (!written)
        unlink(path);
    return written ? string_copy(path) : NULL;
}

struct error *publish_recording(const struct destination *destination,
                                const struct profile *profile, bool spool_whole)
{
    struct error *error = publish_profile(profile, destination->path, destination->force);
    if (!error)
        return NULL;
    // A network file system may report only now that the spool did not fit.
    spool_whole &= fsync(destination->spool) == 0 &&
                   system_path_names_file(destination->spool_path, destination->spool);
    SCOPED(free_pointer) char *elsewhere = spool_whole ? NULL : write_to_temporary_folder(profile);
    struct error *advice =
        elsewhere ? error_format("%s; the whole profile is in %s instead, so copy it from there",
                                 error->message, elsewhere)
                  : error_format("%s; `ompscope recover %s -o ELSEWHERE` saves %s", error->message,
                                 destination->spool_path,
                                 spool_whole ? "the run" : "as much as reached the spool");
    error_destroy(error);
    return advice;
}
