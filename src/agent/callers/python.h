// The Python frames of this process's threads, if it started with an interpreter.
//
// The frames are read with process_vm_readv, which fails where a load would crash. Only the thread
// that started Python reads them directly, and only when it opens a region: no other thread frees
// its state, and the interpreter is then at rest. Each line that is seen is listed once in the
// arena, with its names.
#pragma once

#include "agent/thread.h"
#include "unwind/unwind.h"

// The interpreter's code; empty unless frames are read.
extern INTERNAL struct unwind_range python_interpreter;

static inline bool python_is_read(void)
{
    return python_interpreter.high != 0;
}

// Looks for the interpreter. Call it when the agent starts, and again in a fork child.
void python_start(void);
// Reads the calling thread's frames, for a walk of its stack. Safe in a signal handler.
void python_read_stack(void *unused, struct interpreted_stack *stack);
// Gives the calls that have led the calling thread to a fork, innermost first: those in the user's
// own files, or all if there are none. Without `search`, a thread that has never been seen in
// Python is taken not to be there now.
uint32_t python_callers(struct agent_thread *self, bool search, code_ref *calls, uint32_t capacity);
