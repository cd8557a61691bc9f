#include "record/watch/shared_memory.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { SLOT_STEP = 1 << 16, SMALL_SLOT = 16 << 20, LIMIT_SHARE = 16 };

static uint64_t limit_of(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(resource, &limit);
    return limit.rlim_cur;
}

// The file's size counts against `ulimit -f` and a slot against `ulimit -v`, though both are
// nearly all holes.
static void size_slots(struct shared_memory *memory)
{
    uint64_t file_limit = limit_of(RLIMIT_FSIZE);
    uint64_t room = file_limit - LESSER(file_limit, SESSION_HEADER_BYTES);
    uint64_t bytes = GREATER(room / LIMIT_SHARE, LESSER(room, SMALL_SLOT));
    bytes = LESSER(bytes, limit_of(RLIMIT_AS) / LIMIT_SHARE);
    memory->slot_bytes = LESSER(bytes, UINT32_MAX) / SLOT_STEP * SLOT_STEP;
    if (memory->slot_bytes > 0)
        memory->slot_count = LESSER(room / memory->slot_bytes, SESSION_MOST_SLOTS);
}

static off_t slot_start(const struct shared_memory *memory, uint32_t slot)
{
    return (off_t)(SESSION_HEADER_BYTES + slot * memory->slot_bytes);
}

static void *map(const struct shared_memory *memory, off_t offset, size_t size)
{
    void *base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                      memory->descriptor, offset);
    return base == MAP_FAILED ? NULL : base;
}

struct error *shared_memory_create(struct shared_memory *ret)
{
    *ret = (struct shared_memory){.descriptor = -1};
    size_slots(ret);
    if (ret->slot_count == 0)
        return error_format("`ulimit -f` leaves no room for the memory that ompscope shares with "
                            "the program; raise it");
    ret->descriptor = memfd_create("ompscope", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (ret->descriptor < 0 || ftruncate(ret->descriptor, slot_start(ret, ret->slot_count)) ||
        fcntl(ret->descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL))
        return error_from_errno(errno, "cannot make the memory to share with the program");
    ret->session = map(ret, 0, SESSION_HEADER_BYTES);
    if (!ret->session)
        return error_from_errno(errno, "cannot map the memory to share with the program");
    ret->session->magic = SESSION_MAGIC;
    ret->session->slot_bytes = ret->slot_bytes;
    ret->session->slot_count = ret->slot_count;
    return NULL;
}

void shared_memory_deinit(struct shared_memory *memory)
{
    if (memory->session) {
        memory->session->paused = true;
        memory->session->magic = 0;
        munmap(memory->session, SESSION_HEADER_BYTES);
    }
    close_descriptor(&memory->descriptor);
    *memory = (struct shared_memory){.descriptor = -1};
}

// Each agent takes a shared lock, which lasts as long as its mappings do and passes on with them.
bool shared_memory_has_users(const struct shared_memory *memory)
{
    return flock(memory->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

struct arena shared_memory_map(const struct shared_memory *memory, uint32_t slot)
{
    off_t start = slot_start(memory, slot);
    uint64_t size = 0;
    if (pread(memory->descriptor, &size, sizeof size,
              start + (off_t)offsetof(struct arena_process, mapped)) != sizeof size ||
        size < sizeof(struct arena_process) || size > memory->slot_bytes)
        return (struct arena){0};
    return (struct arena){map(memory, start, size), size};
}

void shared_memory_unmap(struct arena *arena)
{
    if (arena->base)
        munmap(arena->base, arena->size);
    *arena = (struct arena){0};
}

void shared_memory_free(const struct shared_memory *memory, uint32_t slot)
{
    if (fallocate(memory->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  slot_start(memory, slot), (off_t)memory->slot_bytes) == 0)
        atomic_store(&memory->session->slots[slot], SLOT_FREE);
}
