// Works out a frame pointer from its function's instructions. The kernel does not tell a blocked
// thread's, and code that keeps one describes its frames by nothing else.
#pragma once

#include "host/remote/module.h"

struct frame_shape {
    bool known;
    bool variable;     // It is realigned or uses `alloca`, so `distance` is only the least.
    int64_t distance;  // The frame pointer less the stack pointer.
    uint64_t function; // Its run-time address.
};

// While the instruction around `address`, as in the ELF file, runs.
struct frame_shape frame_shape_at(const struct remote_module *module, pid_t tid, uint64_t address);
// Fails for a variable frame, unless it has grown only a little and a call of this very function
// shows by how much.
bool frame_pointer_of(const struct frame_shape *shape, pid_t tid, uint64_t sp, uint64_t *ret);
