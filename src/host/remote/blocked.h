// Reads the stacks of a process's blocked threads from outside, without interrupting them.
#pragma once

#include "host/remote/process.h"

enum remote_outcome {
    REMOTE_TAKEN,
    REMOTE_NOT_BLOCKED, // It is running or runnable, woke during the walk, or has ended.
    REMOTE_FORBIDDEN,   // The kernel does not let this user look into the process.
};

enum remote_outcome remote_blocked_stack(struct remote_process *process, pid_t tid,
                                         struct remote_stack *stack);
