// Where threads' stacks lie, found without pthread_getattr_np, which uses the program's heap.
#pragma once

#include "unwind/unwind.h"

#include <pthread.h>

// The size of the stack that these attributes ask for; they may be NULL.
size_t stack_bytes_of(const pthread_attr_t *attributes);
// Of the calling thread. `bytes` is what its creator asked for, or 0 if unknown.
struct unwind_range stack_bounds(size_t bytes);
// The stack pointer with which the process began, if that is within `stack`; else 0.
uint64_t stack_first_pointer(struct unwind_range stack);
