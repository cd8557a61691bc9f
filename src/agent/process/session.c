#include "agent/process/session.h"

#include "agent/agent.h"
#include "agent/process/descriptors.h"
#include "agent/process/kernel.h"
#include "agent/process/text.h"

#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>

enum {
    ALIGNMENT = 64,
    GROWTH_BYTES = 4 << 20,
    ADDRESS_LIMIT_SHARE = 16, // The arena takes at most one part in so many of RLIMIT_AS.
    COMMAND_MOST_BYTES = 4096,
};

struct agent agent;

static char session_path[256];
static long own_pid;
static bool *is_original; // The kernel clears it in any copy of this process.
// The rest of the arena is inaccessible, or mlockall would fill it with real memory.
static _Atomic size_t writable_bytes;

static size_t writable_size_for(size_t used)
{
    return LESSER((used + GROWTH_BYTES - 1) / GROWTH_BYTES * GROWTH_BYTES, agent.arena.size);
}

static bool make_writable(size_t size)
{
    size_t known = writable_bytes;
    if (size <= known)
        return true;
    size = writable_size_for(size);
    if (KERNEL(mprotect, agent.arena.base, size, PROT_READ | PROT_WRITE) < 0)
        return false;
    atomic_compare_exchange_strong(&writable_bytes, &known, size);
    return true;
}

void *agent_allocate(size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    uint64_t used = agent.process->used;
    do {
        if (used + size > agent.arena.size || !make_writable(used + size)) {
            agent_count_trouble(TROUBLE_ARENA_FULL);
            return NULL;
        }
    } while (!atomic_compare_exchange_weak(&agent.process->used, &used, used + size));
    return agent.arena.base + used;
}

arena_ref agent_copy_string(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = agent_allocate(size);
    return copy ? agent_ref(memcpy(copy, text, size)) : 0;
}

void agent_count_trouble(enum agent_trouble trouble)
{
    if (agent.process)
        agent.process->troubles[trouble]++;
}

bool session_has_this_process(void)
{
    return KERNEL(getpid) == own_pid;
}

bool session_is_inherited(void)
{
    return is_original && !*is_original;
}

static void mark_as_original(void)
{
    enum { WIPE_ON_FORK = 18 }; // Older headers lack it.
    if (!is_original && (is_original = kernel_map_private(NULL, sizeof *is_original)))
        KERNEL(madvise, is_original, sizeof *is_original, WIPE_ON_FORK);
    if (is_original)
        *is_original = true;
}

// Not with getenv: bash defines its own, which does not work this early.
bool session_find(void)
{
    own_pid = KERNEL(getpid);
    for (char **entry = environ; *entry; entry++) {
        const char *path = text_after(*entry, SESSION_VARIABLE "=");
        if (path && strlen(path) < sizeof session_path) {
            text_put(session_path, path);
            return true;
        }
    }
    return false;
}

// Once the recorder has gone, the path may name any other file.
static bool map_session(int file)
{
    uint64_t magic = 0;
    KERNEL(pread64, file, &magic, sizeof magic, 0L);
    if (magic != SESSION_MAGIC)
        return false;
    if (!agent.session)
        agent.session =
            kernel_map(NULL, SESSION_HEADER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return agent.session;
}

// In a pid namespace of its own, the recorder would watch another process by this one's number.
static bool has_recorders_pids(void)
{
    char target[24];
    kernel_read_link("/proc/self", target, sizeof target);
    return text_take_number(&(const char *){target}) == (uint64_t)own_pid;
}

static _Atomic uint32_t *claim_slot(void)
{
    struct session *session = agent.session;
    for (uint32_t at = 0; at < LESSER(session->slot_count, SESSION_MOST_SLOTS); at++) {
        uint32_t expected = SLOT_FREE;
        if (atomic_compare_exchange_strong(&session->slots[at], &expected, SLOT_CLAIMED))
            return &session->slots[at];
    }
    return NULL;
}

static bool map_slot(int file, uint64_t number)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    KERNEL(getrlimit, RLIMIT_AS, &limit);
    uint64_t slot_bytes = agent.session->slot_bytes;
    size_t size = slot_bytes;
    while (size > limit.rlim_cur / ADDRESS_LIMIT_SHARE && size > GROWTH_BYTES)
        size /= 2;
    char *base = kernel_map(NULL, size, PROT_NONE, MAP_SHARED | MAP_NORESERVE, file,
                            SESSION_HEADER_BYTES + number * slot_bytes);
    if (!base)
        return false;
    KERNEL(madvise, base, size, MADV_DONTDUMP);
    agent.arena = (struct arena){base, size};
    writable_bytes = 0;
    return make_writable(sizeof(struct arena_process));
}

// After an exec there may be no session to tell.
static _Atomic uint32_t *refuse(enum refusal cause)
{
    if (agent.session)
        agent.session->refused_processes[cause]++;
    return NULL;
}

static _Atomic uint32_t *take_slot(int file)
{
    if (!map_session(file))
        return refuse(REFUSED_NO_FILE);
    if (!has_recorders_pids())
        return refuse(REFUSED_PID_NAMESPACE);
    _Atomic uint32_t *slot = claim_slot();
    if (!slot)
        return refuse(REFUSED_NO_SLOT);
    if (!map_slot(file, (uint64_t)(slot - agent.session->slots))) {
        *slot = SLOT_FREE;
        return refuse(REFUSED_NO_ADDRESSES);
    }
    // The lock stays with the mapping, so the recorder can tell that a newborn fork child is left.
    KERNEL(flock, file, LOCK_SH | LOCK_NB);
    return slot;
}

static _Atomic uint32_t *open_slot(void)
{
    GUARD_DESCRIPTORS(guard);
    int file = guard.granted ? kernel_open(session_path, O_RDWR) : -EBUSY;
    if (file < 0)
        return refuse(file == -EACCES ? REFUSED_OTHER_USER : REFUSED_NO_FILE);
    _Atomic uint32_t *slot = take_slot(file);
    KERNEL(close, file);
    return slot;
}

static void describe_program(struct arena_process *process)
{
    char *command = agent_allocate(COMMAND_MOST_BYTES), *executable = agent_allocate(PATH_MAX);
    if (!command || !executable)
        return;
    size_t length = descriptors_read_file("/proc/self/cmdline", command, COMMAND_MOST_BYTES);
    bool cut_short = length > 0 && command[length - 1] != 0;
    process->command = agent_ref(command);
    process->command_bytes = (uint32_t)length + cut_short;
    kernel_read_link("/proc/self/exe", executable, PATH_MAX);
    process->executable = agent_ref(executable);
}

bool session_join(bool forked)
{
    _Atomic uint32_t *slot = open_slot();
    if (!slot)
        return false;
    agent.tick_source = agent.session->tick_source;
    struct arena_process *process = agent.process = (struct arena_process *)agent.arena.base;
    process->used = (sizeof *process + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    process->pid = (int32_t)own_pid;
    process->parent_pid = (int32_t)KERNEL(getppid);
    process->forked = forked;
    process->began = agent_now();
    process->mapped = agent.arena.size;
    process->base = (uintptr_t)agent.arena.base;
    describe_program(process);
    mark_as_original();
    *slot = SLOT_LIVE;
    return true;
}

// Later threads lie higher in the arena and earlier in the list, unless two were added at once.
struct arena session_copy_arena(void)
{
    size_t end = agent.process->used, size = writable_size_for(end);
    char *copy = kernel_map_private(NULL, size);
    if (!copy)
        return (struct arena){0};
    const struct arena_thread *thread = agent_record(agent.process->threads);
    for (; thread; thread = agent_record(thread->next)) {
        size_t after_rings = (size_t)thread->intervals.buffer + thread->intervals.bytes;
        if (after_rings > end)
            continue;
        memcpy(copy + after_rings, agent.arena.base + after_rings, end - after_rings);
        end = thread->samples.buffer;
    }
    memcpy(copy, agent.arena.base, end);
    return (struct arena){copy, size};
}

void session_leave_parent(struct arena copy)
{
    own_pid = KERNEL(getpid);
    if (!agent.process)
        return;
    char *base = agent.arena.base;
    size_t kept = copy.base ? copy.size : writable_bytes;
    long flags = MREMAP_MAYMOVE | MREMAP_FIXED;
    if (!copy.base || KERNEL(mremap, copy.base, kept, kept, flags, base) < 0)
        kernel_map_private(base, kept);
    KERNEL(munmap, base + kept, agent.arena.size - kept);
    agent.process->used = agent.arena.size = kept;
}
