#include "recorder/publish.h"

#include <errno.h>
#include <fcntl.h>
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

// The pending file is gone by the time that the user reads of it.
static struct error *name_final_file(struct error *error, const char *pending, const char *path)
{
    char *at = error ? strstr(error->message, pending) : NULL;
    if (at)
        memmove(at + strlen(path), at + strlen(pending), strlen(at + strlen(pending)) + 1);
    return error;
}

struct error *publish_profile(const struct profile *profile, const char *path, bool force)
{
    SCOPED(free_pointer) char *pending = NULL;
    SCOPED(close_descriptor) int descriptor = destination_create_beside(path, &pending);
    if (descriptor < 0)
        return error_from_errno(errno, "cannot write %s", path);
    struct error *error = name_final_file(profile_write(profile, pending), pending, path);
    mode_t mask = umask(0);
    umask(mask);
    if (!error)
        fchmod(descriptor, 0666 & ~mask);
    if (!error && move_into_place(pending, path, force) != 0)
        error = error_from_errno(errno, "cannot write %s", path);
    if (error)
        unlink(pending);
    return error;
}

// The ledger is small and exact, so it is what a full disk should keep.
static struct error *write_ledger_alone(const struct destination *destination,
                                        struct profile *profile)
{
    VECTOR_PUSH(&profile->warnings,
                (struct warning_row){0, NO_ID, "disk_full",
                                     "there was no room for the whole profile, so its file has "
                                     "the ledger but no samples; free some space or name another "
                                     "place with -o"});
    struct profile part = *profile;
    part.samples.count = part.stacks.count = part.instructions.count = part.probes.count = 0;
    part.files.items = memory_zeroed(part.files.count + 1, sizeof *part.files.items);
    for (size_t at = 0; at < part.files.count; at++)
        part.files.items[at].path = profile->files.items[at].path;
    SCOPED(free_pointer) struct run_row *run = memory_zeroed(1, sizeof *run);
    *run = profile->runs.items[0];
    run->complete = false;
    part.runs.items = run;
    struct error *error = publish_profile(&part, destination->path, destination->force);
    free(part.files.items);
    return error;
}

static bool succeeded(struct error *error)
{
    error_destroy(error);
    return error == NULL;
}

// Gives the file's name, or NULL.
static char *write_to_temporary_folder(const struct profile *profile)
{
    const char *folder = getenv("TMPDIR");
    char *path =
        string_format("%s/rescued-XXXXXX" PROFILE_SUFFIX, folder && *folder ? folder : "/tmp");
    SCOPED(close_descriptor) int descriptor = mkostemps(path, strlen(PROFILE_SUFFIX), O_CLOEXEC);
    if (descriptor >= 0 && succeeded(profile_write(profile, path)))
        return path;
    if (descriptor >= 0)
        unlink(path);
    free(path);
    return NULL;
}

// Adds to the error of a profile that could not be written where the run can still be had.
static struct error *rescue(struct destination *destination, const struct profile *profile,
                            bool spool_whole, struct error *error)
{
    spool_whole &= destination_exists(destination->spool_path);
    SCOPED(free_pointer) char *elsewhere = spool_whole ? NULL : write_to_temporary_folder(profile);
    struct error *advice;
    if (elsewhere) {
        destination_remove_spool(destination);
        advice = error_format("%s; the profile is in %s instead", error->message, elsewhere);
    } else {
        advice = error_format("%s; `ompscope recover %s -o ELSEWHERE` saves %s", error->message,
                              destination->spool_path,
                              spool_whole ? "the run" : "as much as reached the spool");
    }
    error_destroy(error);
    return advice;
}

struct error *publish_recording(struct destination *destination, struct profile *profile,
                                bool spool_whole)
{
    close_descriptor(&destination->reserve);
    destination->reserve = -1;
    struct error *error = publish_profile(profile, destination->path, destination->force);
    if (!error) {
        destination_remove_spool(destination);
        return NULL;
    }
    if (!succeeded(write_ledger_alone(destination, profile))) {
        profile->warnings.count--;
        return rescue(destination, profile, spool_whole, error);
    }
    error_destroy(error);
    // With the ledger safe, the spool's space may be enough for the rest.
    destination_remove_spool(destination);
    profile->warnings.count--;
    if (!succeeded(publish_profile(profile, destination->path, true)))
        profile->warnings.count++;
    return NULL;
}
