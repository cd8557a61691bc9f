#include "agent/process/libc.h"

#include <dlfcn.h>
#include <errno.h>

#define AS_NAME(name) #name,
static const char *const names[] = {LIBC_FUNCTIONS(AS_NAME)};

static void *_Atomic addresses[LIBC_FUNCTION_COUNT];
static _Atomic bool all_found;

static void *look_up(const char *name)
{
    int saved_errno = errno;
    void *address = dlsym(RTLD_NEXT, name);
    if (!address)
        dlerror();
    errno = saved_errno;
    return address;
}

void *libc_function(enum libc_function function)
{
    if (!addresses[function] && !all_found)
        addresses[function] = look_up(names[function]);
    return addresses[function];
}

void *libc_function_if_found(enum libc_function function)
{
    return addresses[function];
}

void *libc_object_finder(void)
{
    return look_up("_dl_find_object");
}

void libc_find_all(void)
{
    for (int function = 0; function < LIBC_FUNCTION_COUNT; function++)
        libc_function(function);
    all_found = true;
}
