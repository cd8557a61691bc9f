#include "base/error.h"

#include "base/memory.h"

#include <string.h>

static struct error *error_create(int errno_value, char *message)
{
    struct error *error = memory_zeroed(1, sizeof *error);
    error->errno_value = errno_value;
    error->message = message;
    return error;
}

struct error *error_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = string_vformat(format, arguments);
    va_end(arguments);
    return error_create(0, message);
}

struct error *error_from_errno(int errno_value, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(free_pointer) char *subject = string_vformat(format, arguments);
    va_end(arguments);
    return error_create(errno_value, string_format("%s: %s", subject, strerror(errno_value)));
}

struct error *error_add_context(struct error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    SCOPED(free_pointer) char *context = string_vformat(format, arguments);
    va_end(arguments);
    SCOPED(free_pointer) char *cause = error->message;
    error->message = string_format("%s: %s", context, cause);
    return error;
}

void error_destroy(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}
