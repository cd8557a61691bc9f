// What the outermost frames of a whole stack mean. They belong to whatever started the thread:
//
//     the first thread:  _start, __libc_start_main, main
//     any other:         clone, start_thread, [wrappers], the function given to pthread_create
//
// A worker of an OpenMP runtime is a thread whose function is the runtime's.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum {
    THREAD_START_FRAMES = 2,        // The C library's `clone` and `start_thread`.
    MOST_THREAD_WRAPPER_FRAMES = 2, // Of a tool that wraps pthread_create, such as a sanitizer.
};

// Whether a frame with so many others outside it is certainly the function that a thread was
// started with. The stack must not be the first thread's.
static inline bool frame_is_thread_function(size_t frames_outside)
{
    return frames_outside <= THREAD_START_FRAMES;
}

// Whether it can be. This suits a thread that is known to be a worker; on any other thread, the
// frames that might be wrappers might as well be the program's own.
static inline bool frame_may_be_thread_function(size_t frames_outside)
{
    return frames_outside <= THREAD_START_FRAMES + MOST_THREAD_WRAPPER_FRAMES;
}

// The C library's start file, which is linked into every program.
static inline bool symbol_is_program_entry(const char *name)
{
    return strcmp(name, "_start") == 0;
}

// Everything outside this function is the start file, even where a stripped program has no name
// for it.
static inline bool symbol_is_called_by_program_entry(const char *name)
{
    return strcmp(name, "__libc_start_main") == 0;
}
