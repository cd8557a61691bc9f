// Allocation that does not fail, and scoped release. Never use from the agent or the unwinder.
// Exhausted memory ends ompscope, so code that can do with less asks `memory_is_available` first.
#pragma once

#include "base/macros.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

void *memory_zeroed(size_t count, size_t size) ALLOCATES;
void *memory_resize(void *memory, size_t count, size_t size) ALLOCATES;
char *string_copy(const char *text) ALLOCATES;
char *string_format(const char *format, ...) PRINTF_LIKE(1) ALLOCATES;
char *string_vformat(const char *format, va_list arguments) ALLOCATES;

// Whether this much more could be allocated now. A cgroup's limit does not show here.
bool memory_is_available(size_t bytes);

// Keeps a few megabytes from a library that would take all that fits although it can do with less.
// The result may be NULL.
void *memory_reserve(void);
void memory_release_reserve(void **reserve); // Suits SCOPED.

// How ompscope ends when an allocation fails: by default with a message and status 1.
struct exhaustion_plan {
    int exit_status;
    // Optional: prints the message and gives the status instead. It must not allocate, and is not
    // called in a forked process.
    int (*wind_up)(void *context);
    void *context;
};

void memory_plan_for_exhaustion(struct exhaustion_plan plan);
// For an allocation that failed in a library.
__attribute__((noreturn)) void memory_exhausted(void);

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
