#include "agent/sampling/perf.h"

#include "agent/signals/masks.h"

int perf_open(struct perf_event_attr attributes)
{
    return (int)KERNEL(perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

struct perf_event_mmap_page *perf_raise_signals(int file, size_t bytes)
{
    struct f_owner_ex owner = {.type = F_OWNER_TID, .pid = (pid_t)KERNEL(gettid)};
    if (file < 0 || KERNEL(fcntl, file, F_SETOWN_EX, &owner) < 0 ||
        KERNEL(fcntl, file, F_SETSIG, (long)SAMPLE_SIGNAL) < 0 ||
        KERNEL(fcntl, file, F_SETFL, (long)O_ASYNC) < 0)
        return NULL;
    return kernel_map(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}
