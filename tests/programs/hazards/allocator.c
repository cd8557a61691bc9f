// A program with a malloc of its own, first called before any library's constructor. It calls
// wrapped functions while it holds its lock, and must not be entered again meanwhile.
#define _GNU_SOURCE
#include "scenarios.h"

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { HEADER = 64 };

static _Alignas(HEADER) char heap[16 << 20];
static size_t used;
static __thread volatile bool allocating;

static void call_wrappers(void)
{
    int saved_errno = errno;
    CHECK(syscall(SYS_close, -1) == -1 && errno == EBADF);
    CHECK(close((int)syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDONLY)) == 0);
    CHECK(sigprocmask(SIG_BLOCK, NULL, &(sigset_t){0}) == 0);
    CHECK(sigaction(SIGURG, NULL, &(struct sigaction){0}) == 0);
    CHECK(sigaltstack(NULL, &(stack_t){0}) == 0);
    CHECK(confstr(_CS_PATH, NULL, 0) > 0);
    errno = saved_errno;
}

static void *take(size_t size)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    CHECK(!allocating);
    allocating = true;
    pthread_mutex_lock(&lock);
    call_wrappers();
    char *block = heap + used + HEADER;
    // An OpenMP call starts the agent, here inside the allocator.
#pragma omp critical
    used += HEADER + (size + HEADER - 1) / HEADER * HEADER;
    CHECK(used <= sizeof heap);
    memcpy(block - HEADER, &size, sizeof size);
    pthread_mutex_unlock(&lock);
    allocating = false;
    return block;
}

void *malloc(size_t size)
{
    return take(size);
}

void *calloc(size_t count, size_t size)
{
    return take(count * size);
}

void *memalign(size_t alignment, size_t size)
{
    CHECK(alignment <= HEADER);
    return take(size);
}

void *realloc(void *old, size_t size)
{
    size_t old_size = 0;
    if (!old)
        return take(size);
    memcpy(&old_size, (char *)old - HEADER, sizeof old_size);
    return memcpy(take(size), old, old_size < size ? old_size : size);
}

void free(void *block)
{
    (void)block;
}

static void allocate_first(void)
{
    take(1);
}

__attribute__((used, section(".preinit_array"))) static void (*const first)(void) = allocate_first;

static void allocates_early(void)
{
#pragma omp parallel num_threads(2)
    {
        take(1);
        busy();
    }
}

SCENARIOS(SCENARIO(allocates_early))
