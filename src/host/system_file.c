#include "host/system_file.h"

#include "base/memory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

size_t system_file_reread(int descriptor, char *text, size_t capacity)
{
    ssize_t length = descriptor < 0 ? 0 : pread(descriptor, text, capacity - 1, 0);
    length = GREATER(length, 0);
    text[length] = '\0';
    return (size_t)length;
}

size_t system_file_read(char *text, size_t capacity, const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    SCOPED(free_pointer) char *path = string_vformat(path_format, arguments);
    va_end(arguments);
    SCOPED(close_descriptor) int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    return system_file_reread(descriptor, text, capacity);
}

int64_t system_file_field(const char *text, const char *key)
{
    size_t length = strlen(key);
    for (const char *at = text; (at = strstr(at, key)); at += length) {
        size_t gap = strspn(at + length, " \t:");
        if ((at == text || at[-1] == '\n') && gap > 0)
            return strtoll(at + length + gap, NULL, 10);
    }
    return -1;
}

pid_t system_parent_of(pid_t pid)
{
    char status[1024];
    system_file_read(status, sizeof status, "/proc/%d/status", pid);
    int64_t parent = system_file_field(status, "PPid");
    return (pid_t)GREATER(parent, 0);
}

bool system_path_names_file(const char *path, int descriptor)
{
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(descriptor, &opened) == 0 &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}
