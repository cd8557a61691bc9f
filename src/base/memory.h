// Allocation that does not fail, and scoped release. Never use from the agent or the unwinder.
// Exhausted memory ends ompscope with a message; a recording survives that in its spool.
#pragma once

#include "base/macros.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

void *memory_zeroed(size_t count, size_t size) ALLOCATES;
void *memory_resize(void *memory, size_t count, size_t size) ALLOCATES;
char *string_copy(const char *text) ALLOCATES;
char *string_format(const char *format, ...) PRINTF_LIKE(1) ALLOCATES;
char *string_vformat(const char *format, va_list arguments) ALLOCATES;

// For SCOPED. `free_pointer` suits a variable of any pointer type.
static inline void free_pointer(void *variable)
{
    free(*(void **)variable);
}

static inline void close_file(FILE **file)
{
    if (*file)
        fclose(*file);
}

static inline void close_descriptor(const int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
}
