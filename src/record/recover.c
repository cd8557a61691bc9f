#include "record/recover.h"

#include "model/model.h"
#include "record/publish.h"
#include "stream/spool.h"
#include "stream/stream.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

char *recover_find_spool(const char *path)
{
    if (access(path, F_OK) == 0)
        return spool_detect(path) ? string_copy(path) : NULL;
    SCOPED(free_pointer) char *beside = string_format("%s" SPOOL_SUFFIX, path);
    return spool_detect(beside) ? string_copy(beside) : NULL;
}

static int is_named_as_spool(const struct dirent *entry)
{
    return fnmatch("*" SPOOL_SUFFIX, entry->d_name, 0) == 0;
}

struct error *recover_list_spools(const char *path, struct pool *pool, spool_list *ret)
{
    SCOPED(free_pointer) struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_named_as_spool, versionsort);
    if (count < 0) {
        SCOPED(free_pointer) char *spool = recover_find_spool(path);
        VECTOR_PUSH(ret, pool_string(pool, spool ? spool : path));
        return NULL;
    }
    bool here = strcmp(path, ".") == 0;
    for (int at = 0; at < count; at++) {
        const char *name = entries[at]->d_name;
        name = here ? pool_string(pool, name) : pool_format(pool, "%s/%s", path, name);
        if (spool_detect(name))
            VECTOR_PUSH(ret, name);
        free(entries[at]);
    }
    if (ret->count == 0)
        return error_format("there is no spool in %s; a recording that ends well leaves none",
                            here ? "the current folder" : path);
    return NULL;
}

static void consume(void *stream, const struct record *record)
{
    stream_emit(stream, record);
}

static struct error *replay(const char *spool_path, bool *ret_damaged, struct profile **ret)
{
    SCOPED(close_file) FILE *file = fopen(spool_path, "rbe");
    if (!file)
        return error_from_errno(errno, "cannot open %s", spool_path);
    struct stream stream = {.model = model_create()};
    struct error *error = spool_replay(file, stream.model, consume, &stream, ret_damaged);
    if (!error && *ret_damaged)
        stream_warn(&stream, 0, WARNING_SPOOL_DAMAGED,
                    "the spool is damaged; the profile covers the run up to the damage");
    if (!error)
        error = model_finish(stream.model, ret);
    model_destroy(stream.model);
    return error_add_context(error, "cannot recover %s", spool_path);
}

struct error *recover_read(const char *spool_path, struct profile **ret)
{
    bool damaged = false;
    return replay(spool_path, &damaged, ret);
}

static char *name_beside(const char *spool_path)
{
    const char *suffix = strrchr(spool_path, '.');
    if (suffix && strcmp(suffix, SPOOL_SUFFIX) == 0)
        return string_format("%.*s", (int)(suffix - spool_path), spool_path);
    return string_format("%s" PROFILE_SUFFIX, spool_path);
}

static const char *why_spool_stays(bool live, bool damaged, const struct profile *profile)
{
    if (live)
        return "it is still growing";
    if (damaged)
        return "it is damaged";
    return model_shed_detail(profile) ? "memory was too short for all of its detail" : NULL;
}

struct error *recover_to_file(const char *spool_path, const char *output, bool force,
                              struct recovery *ret)
{
    bool live = destination_is_live(spool_path), damaged = false;
    if (live && !output)
        return error_format("a recorder is still writing %s; wait for it, or name a file for the "
                            "run so far with -o",
                            spool_path);
    SCOPED(profile_release) struct profile *profile = NULL;
    SCOPED(free_pointer) char *beside = name_beside(spool_path);
    SCOPED(free_pointer) char *path = string_copy(output ? output : beside);
    TRY(replay(spool_path, &damaged, &profile));
    TRY(destination_check_free(path, force));
    TRY(publish_profile(profile, path, force));
    *ret = (struct recovery){path, profile, why_spool_stays(live, damaged, profile)};
    if (!live)
        destination_remove_pending(beside);
    if (!ret->why_spool_stays && spool_detect(spool_path))
        unlink(spool_path);
    path = NULL;
    profile = NULL;
    return NULL;
}
