// Works out a function's frame pointer from its instructions. The kernel does not report the frame
// pointer of a blocked thread, yet in a function that keeps one, the unwind rules depend on it. So
// every path through the function is followed to find how far the stack pointer lies below it.
#pragma once

#include "host/remote/module.h"

struct frame_shape {
    bool known;
    bool variable;     // It is realigned or uses `alloca`, so `distance` is only the least.
    int64_t distance;  // The frame pointer less the stack pointer.
    uint64_t function; // Its run-time address.
};

// Gives the frame's shape at the instruction that holds `address`, an address of the ELF file.
struct frame_shape frame_shape_at(const struct remote_module *module, pid_t tid, uint64_t address);
// A variable frame is searched for a return address that follows a call of this function. That
// fails if the frame has grown much, or if more than one word looks like such an address.
bool frame_pointer_of(const struct frame_shape *shape, pid_t tid, uint64_t sp, uint64_t *ret);
