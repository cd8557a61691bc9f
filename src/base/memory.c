#include "base/memory.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

// What `env` and `record` use for a failure of the tool itself.
enum { EXIT_TOOL_FAILED = 125 };

enum { LEAST_HUGE = 4 << 20 };

static void *checked(void *memory)
{
    if (memory)
        return memory;
    fputs("ompscope: out of memory\n", stderr);
    _exit(EXIT_TOOL_FAILED);
}

// Faulting a large profile in by small pages takes a quarter of a view's time.
static void *on_huge_pages(void *memory, size_t size)
{
    if (size < LEAST_HUGE)
        return memory;
    // Advice for only a part would split the mapping, which realloc could then no longer move.
    size_t lead = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)memory - lead, lead + size, MADV_HUGEPAGE);
    return memory;
}

void *memory_zeroed(size_t count, size_t size)
{
    return on_huge_pages(checked(calloc(GREATER(count, 1), GREATER(size, 1))), count * size);
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return on_huge_pages(checked(reallocarray(memory, GREATER(count, 1), GREATER(size, 1))),
                         count * size);
}

char *string_copy(const char *text)
{
    return checked(strdup(text));
}

char *string_vformat(const char *format, va_list arguments)
{
    char *text = NULL;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *string_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = string_vformat(format, arguments);
    va_end(arguments);
    return text;
}
