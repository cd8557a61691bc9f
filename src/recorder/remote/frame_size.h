// Works out a frame's size from its function's instructions. The kernel does not tell a blocked
// thread's frame pointer, and code that keeps one describes its frames by nothing else.
#pragma once

#include "recorder/remote/module.h"

// The frame pointer less the stack pointer while the instruction around `address` (as in the ELF
// file) runs. False unless that is a constant: not after `alloca`, nor in a realigned frame.
bool frame_pointer_distance(const struct remote_module *module, pid_t tid, uint64_t address,
                            int64_t *distance);
