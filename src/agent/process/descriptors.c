#include "agent/process/descriptors.h"

#include "agent/process/kernel.h"
#include "agent/process/libc.h"

#include <sys/resource.h>

enum { NAP_NS = 50000, MOST_NAPS = 2000 };

static _Atomic uint32_t borrowers, changers;
static _Atomic pid_t borrowing_process;

static void nap(void)
{
    KERNEL(nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
}

static struct descriptor_guard borrow(int most_naps)
{
    // A handler that closed a file on this thread would wait for ever.
    struct descriptor_guard guard = {.signal_mask = kernel_mask(SIG_BLOCK, UINT64_MAX)};
    borrowing_process = (pid_t)KERNEL(getpid);
    borrowers++;
    for (int naps = 0; !(guard.granted = changers == 0) && naps < most_naps; naps++)
        nap();
    return guard;
}

struct descriptor_guard descriptors_acquire(void)
{
    return borrow(MOST_NAPS);
}

struct descriptor_guard descriptors_acquire_if_free(void)
{
    return borrow(0);
}

void descriptors_release(struct descriptor_guard *guard)
{
    borrowers--;
    kernel_mask(SIG_SETMASK, guard->signal_mask);
}

size_t descriptors_read_file(const char *path, char *text, size_t size)
{
    GUARD_DESCRIPTORS(guard);
    long length = 0;
    int file = guard.granted ? kernel_open(path, O_RDONLY) : -1;
    if (file >= 0) {
        length = KERNEL(read, file, text, size - 1);
        KERNEL(close, file);
    }
    length = GREATER(length, 0);
    text[length] = 0;
    return (size_t)length;
}

uint64_t descriptors_limit(void)
{
    struct rlimit limit = {0};
    KERNEL(getrlimit, RLIMIT_NOFILE, &limit);
    return limit.rlim_cur;
}

// The kernel's table grows to the highest number in use, and each fork copies it.
int descriptors_copy_high(int file)
{
    uint64_t lowest = LESSER(descriptors_limit(), 4096) / 4 * 3;
    return (int)KERNEL(fcntl, file, F_DUPFD_CLOEXEC, lowest);
}

// A vfork child sees these counters, but has descriptors of its own.
static bool are_borrowed(void)
{
    return borrowers > 0 && borrowing_process == KERNEL(getpid);
}

void descriptors_await_release(void)
{
    while (are_borrowed())
        nap();
}

void descriptors_reset_after_fork(void)
{
    borrowers = changers = 0;
}

static void begin_change(void)
{
    for (changers++; are_borrowed(); changers++) {
        changers--;
        descriptors_await_release();
    }
}

static int end_change(int result)
{
    changers--;
    return result;
}

// A close may block for long or be cancelled, so the agent does not wait for it as for a dup2.
EXPORTED int WRAPPER(close)(int file)
{
    descriptors_await_release();
    return REAL(close)(file);
}

EXPORTED int WRAPPER(dup2)(int from, int to)
{
    begin_change();
    return end_change(REAL(dup2)(from, to));
}

EXPORTED int WRAPPER(dup3)(int from, int to, int flags)
{
    begin_change();
    return end_change(REAL(dup3)(from, to, flags));
}

EXPORTED int WRAPPER(close_range)(unsigned first, unsigned last, int flags)
{
    if (!REAL(close_range)) {
        errno = ENOSYS;
        return -1;
    }
    begin_change();
    return end_change(REAL(close_range)(first, last, flags));
}

EXPORTED void WRAPPER(closefrom)(int first)
{
    begin_change();
    if (REAL(closefrom)) {
        REAL(closefrom)(first);
    } else {
        uint64_t limit = descriptors_limit();
        for (uint64_t file = (uint64_t)GREATER(first, 0); file < limit; file++)
            KERNEL(close, file);
    }
    end_change(0);
}
