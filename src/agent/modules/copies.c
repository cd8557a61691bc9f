#include "agent/modules/copies.h"

#include "agent/agent.h"
#include "agent/process/descriptors.h"
#include "agent/process/kernel.h"
#include "agent/process/text.h"
#include "base/file_time.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>

// A fork copies the arena, and the ledger needs most of a small one.
enum { MOST_BYTES = 64 << 20, ARENA_SHARE = 16 };

struct library_copy {
    const struct library_copy *older;
    const char *bytes; // NULL if there was no room.
    struct stat status;
    char name[];
};

static const struct library_copy *_Atomic newest;
static _Atomic size_t copied_bytes;
static struct timespec started;

void copies_prepare(void)
{
    // Files get their times from this clock.
    clock_gettime(CLOCK_REALTIME_COARSE, &started);
}

static const struct library_copy *find(const char *name)
{
    for (const struct library_copy *copy = newest; copy; copy = copy->older) {
        const char *rest = text_after(name, copy->name);
        if (rest && !*rest)
            return copy;
    }
    return NULL;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino &&
           !file_time_is_later(a->st_ctim, b->st_ctim);
}

static const char *read_whole(const char *path, size_t size)
{
    if (copied_bytes + size > LESSER(MOST_BYTES, agent.arena.size / ARENA_SHARE))
        return NULL;
    copied_bytes += size;
    char *bytes = agent_allocate(size);
    GUARD_DESCRIPTORS(guard);
    int file = bytes && guard.granted ? kernel_open(path, O_RDONLY) : -1;
    long length = file < 0 ? -1 : KERNEL(pread64, file, bytes, size, 0L);
    KERNEL(close, file);
    return length == (long)size ? bytes : NULL;
}

void copies_keep_if_new(const char *path)
{
    // The loader looks for a bare name in its own folders.
    const char *slash = path;
    while (*slash && *slash != '/')
        slash++;
    struct stat status;
    if (!*slash || KERNEL(newfstatat, AT_FDCWD, path, &status, 0) < 0 || !S_ISREG(status.st_mode))
        return;
    const struct library_copy *known = find(path);
    bool is_new = status.st_nlink == 0 || !file_time_is_later(started, status.st_ctim);
    if (known ? is_same_file(&status, &known->status) : !is_new)
        return;
    struct library_copy *copy = agent_allocate(sizeof *copy + strlen(path) + 1);
    if (!copy)
        return;
    copy->bytes = read_whole(path, (size_t)status.st_size);
    copy->status = status;
    text_put(copy->name, path);
    copy->older = newest;
    while (!atomic_compare_exchange_weak(&newest, &copy->older, copy)) {
    }
}

void copies_attach(const char *name, struct arena_module *module)
{
    const struct library_copy *copy = find(name);
    if (!copy || !copy->bytes)
        return;
    const char *bytes = copy->bytes;
    size_t size = (size_t)copy->status.st_size;
    // A fork child still has its parent's copies, but the recorder reads only the child's arena.
    if ((uintptr_t)bytes - (uintptr_t)agent.arena.base >= agent.arena.size) {
        char *own = agent_allocate(size);
        bytes = own ? memcpy(own, bytes, size) : NULL;
    }
    module->copy = agent_ref(bytes);
    module->copy_bytes = (uint32_t)size;
}
