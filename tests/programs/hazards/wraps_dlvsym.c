// A preloaded library that wraps dlvsym, and finds the real one with dlsym.
#define _GNU_SOURCE
#include <dlfcn.h>

void *dlvsym(void *handle, const char *name, const char *version)
{
    void *(*real)(void *, const char *, const char *) = dlsym(RTLD_NEXT, "dlvsym");
    void *volatile found = real(handle, name, version);
    return found;
}
