// Walks the stacks of another process by reading its memory, which does not disturb it.
//
// A `remote_process` owns the modules that its walks have passed through, and checks at each walk
// that they are still loaded. A walk starts either from registers that ptrace gave, or from the
// stack pointer and pc that /proc shows for a blocked thread.
#pragma once

#include "host/remote/module.h"
#include "unwind/python.h"

// Gives the number that a module has in code_refs, or CODE_NO_MODULE. `module` has its extent, bias
// and build id filled in. It is asked once for each load, when a stack first passes through it.
typedef uint32_t remote_numbering(void *context, const struct arena_module *module,
                                  const char *path);

// Serves one process until it execs: make another then. Costs nothing until its first use.
struct remote_process;
struct remote_process *remote_process_create(pid_t pid, remote_numbering *numbering, void *context);
void remote_process_destroy(struct remote_process *process); // Accepts NULL.

// Makes later walks include Python's frames, if the interpreter is as described. `announce` gets
// the context of the numbering.
void remote_process_read_python(struct remote_process *process, struct arena_python python,
                                void (*announce)(void *context, const struct python_line *line));

struct remote_stack {
    uint32_t count;
    bool complete;
    code_ref frames[STACK_MOST_FRAMES]; // Innermost first, as in an arena_sample.
};

// The thread must stay off its CPU meanwhile. Overwrites `registers`.
void remote_process_walk(struct remote_process *process, pid_t tid,
                         struct unwind_registers *registers, struct remote_stack *stack);

enum remote_outcome {
    REMOTE_TAKEN,
    REMOTE_NOT_BLOCKED, // It is running or runnable, woke meanwhile, or has ended.
    REMOTE_FORBIDDEN,   // The kernel does not let this user look into the process.
};

// Reads a blocked thread's stack without interrupting it. The stack counts only if the thread is in
// the same system call after its stack was read as before.
enum remote_outcome remote_blocked_stack(struct remote_process *process, pid_t tid,
                                         struct remote_stack *stack);
