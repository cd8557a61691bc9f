#include "base/source_file.h"

#include <string.h>
#include <sys/stat.h>

enum { LARGEST_BYTES = 8 << 20 };

const char *source_file_read(struct pool *pool, const char *path, struct timespec *modified)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > LARGEST_BYTES)
        return NULL;
    SCOPED(close_file) FILE *stream = fopen(path, "rbe");
    if (!stream)
        return NULL;
    if (modified)
        *modified = status.st_mtim;
    char *text = pool_zeroed(pool, status.st_size + 1, 1);
    size_t size = fread(text, 1, status.st_size, stream);
    return strlen(text) == size ? text : NULL;
}

bool source_file_is_system(const char *path)
{
    static const char *const folders[] = {"/include/c++/",      "-linux-gnu/c++/",
                                          "/lib/gcc/",          "/lib/clang/",
                                          "/usr/include/bits/", "-linux-gnu/bits/"};
    for (size_t at = 0; at < COUNT_OF(folders); at++)
        if (strstr(path, folders[at]))
            return true;
    return false;
}
