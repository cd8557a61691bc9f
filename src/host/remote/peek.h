// Reads another process's memory, which does not disturb it.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

// Gives the number of bytes before the first unreadable page. Any thread stands for its process.
static inline size_t peek_some(pid_t tid, uint64_t address, void *into, size_t size)
{
    struct iovec local = {into, size}, remote = {(void *)address, size};
    ssize_t got = process_vm_readv(tid, &local, 1, &remote, 1, 0);
    return got < 0 ? 0 : (size_t)got;
}

static inline bool peek_all(pid_t tid, uint64_t address, void *into, size_t size)
{
    return peek_some(tid, address, into, size) == size;
}
