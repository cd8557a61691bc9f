// Reads the stacks of a process's blocked threads from outside, without interrupting them.
#pragma once

#include "base/arena.h"

#include <sys/types.h>

// Gives the number that a module has in code_refs, or CODE_NO_MODULE. `module` has its extent, bias
// and build id filled in. It is asked once for each load, when a stack first passes through it.
typedef uint32_t remote_numbering(void *context, const struct arena_module *module,
                                  const char *path);

// One process image: make another after an exec. Costs nothing until its first use.
struct remote_process;
struct remote_process *remote_process_create(pid_t pid, remote_numbering *numbering, void *context);
void remote_process_destroy(struct remote_process *process); // Accepts NULL.

struct remote_stack {
    uint32_t count;
    bool complete;
    code_ref frames[STACK_MOST_FRAMES]; // Innermost first, as in an arena_sample.
};

enum remote_outcome {
    REMOTE_TAKEN,
    REMOTE_NOT_BLOCKED, // It is running or runnable, woke during the walk, or has ended.
    REMOTE_FORBIDDEN,   // The kernel does not let this user look into the process.
};

enum remote_outcome remote_blocked_stack(struct remote_process *process, pid_t tid,
                                         struct remote_stack *stack);
