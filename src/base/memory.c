#include "base/memory.h"

#include <string.h>

// What `env` and `record` use for a failure of the tool itself.
enum { EXIT_TOOL_FAILED = 125 };

static void *checked(void *memory)
{
    if (memory)
        return memory;
    fputs("ompscope: out of memory\n", stderr);
    _exit(EXIT_TOOL_FAILED);
}

void *memory_zeroed(size_t count, size_t size)
{
    return checked(calloc(GREATER(count, 1), GREATER(size, 1)));
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, GREATER(count, 1), GREATER(size, 1)));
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
