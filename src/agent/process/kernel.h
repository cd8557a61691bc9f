// System calls made directly: the program and its libraries may replace libc's functions, and
// those are cancellation points besides. Safe in a signal handler; errno is left as it was.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// The call's result, or its negated error number. Write a 64-bit zero as 0L.
#define KERNEL(call, ...) kernel_call(SYS_##call, ##__VA_ARGS__)
long kernel_call(long number, ...);

// NULL on failure.
static inline void *kernel_map(void *at, size_t size, long protection, long flags, long file,
                               uint64_t offset)
{
    long address = KERNEL(mmap, at, size, protection, flags, file, offset);
    return address < 0 ? NULL : (void *)address;
}

static inline void *kernel_map_private(void *at, size_t size)
{
    long flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0);
    return kernel_map(at, size, PROT_READ | PROT_WRITE, flags, -1, 0);
}

static inline int kernel_open(const char *path, int flags)
{
    return (int)KERNEL(openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

// Ends the target with a zero byte and gives its length, which is 0 on failure.
static inline size_t kernel_read_link(const char *path, char *target, size_t size)
{
    long length = KERNEL(readlinkat, AT_FDCWD, path, target, size - 1);
    length = length < 0 ? 0 : length;
    target[length] = 0;
    return (size_t)length;
}

#define SIGNAL_BIT(number) (1ULL << ((number)-1))

// Changes the thread's real signal mask, and gives the previous one.
static inline uint64_t kernel_mask(int how, uint64_t signals)
{
    uint64_t previous = 0;
    KERNEL(rt_sigprocmask, how, &signals, &previous, sizeof signals);
    return previous;
}
