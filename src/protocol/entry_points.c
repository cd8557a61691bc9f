#include "protocol/entry_points.h"

#include "base/macros.h"

#include <string.h>

#define AS_NAME(name, ...) #name,
static const char *const followed[] = {GOMP_ENTRIES(AS_NAME)};

// These never wait for other threads, or run the program's code on the calling thread.
static const char *const unfollowed_prefixes[] = {
    "GOMP_alloc",
    "GOMP_free",
    "GOMP_cancel",
    "GOMP_doacross_post",
    "GOMP_doacross_ull_post",
    "GOMP_error",
    "GOMP_warning",
    "GOMP_offload_",
    "GOMP_target",
    "GOMP_taskyield",
    "GOMP_teams",
    "GOMP_taskwait_depend_nowait",
    "GOMP_PLUGIN_",
};

bool entry_point_is_known(const char *name)
{
    if (strncmp(name, "GOMP_", strlen("GOMP_")) != 0)
        return true;
    for (size_t at = 0; at < COUNT_OF(followed); at++)
        if (strcmp(name, followed[at]) == 0)
            return true;
    for (size_t at = 0; at < COUNT_OF(unfollowed_prefixes); at++)
        if (strncmp(name, unfollowed_prefixes[at], strlen(unfollowed_prefixes[at])) == 0)
            return true;
    return false;
}
