#include "agent/process/libc.h"

#include <dlfcn.h>
#include <errno.h>

#define AS_NAME(name) #name,
static const char *const names[] = {LIBC_FUNCTIONS(AS_NAME)};

static void *_Atomic addresses[LIBC_FUNCTION_COUNT];
static _Atomic bool all_found;

void *libc_function(enum libc_function function)
{
    if (!addresses[function] && !all_found) {
        int saved_errno = errno;
        addresses[function] = dlsym(RTLD_NEXT, names[function]);
        if (!addresses[function])
            dlerror();
        errno = saved_errno;
    }
    return addresses[function];
}

void libc_find_all(void)
{
    for (int function = 0; function < LIBC_FUNCTION_COUNT; function++)
        libc_function(function);
    all_found = true;
}
