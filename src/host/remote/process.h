// Walks the stacks of another process, and keeps track of the modules that they pass through.
#pragma once

#include "host/remote/module.h"
#include "unwind/registers.h"

// Gives the number that a module has in code_refs, or CODE_NO_MODULE. `module` has its extent, bias
// and build id filled in. It is asked once for each load, when a stack first passes through it.
typedef uint32_t remote_numbering(void *context, const struct arena_module *module,
                                  const char *path);

// Serves one process until it execs: make another then. Costs nothing until its first use.
struct remote_process;
struct remote_process *remote_process_create(pid_t pid, remote_numbering *numbering, void *context);
void remote_process_destroy(struct remote_process *process); // Accepts NULL.

struct remote_stack {
    uint32_t count;
    bool complete;
    code_ref frames[STACK_MOST_FRAMES]; // Innermost first, as in an arena_sample.
};

// The thread must stay off its CPU meanwhile. Overwrites `registers`.
void remote_process_walk(struct remote_process *process, pid_t tid,
                         struct unwind_registers *registers, struct remote_stack *stack);
pid_t remote_process_id(const struct remote_process *process);
