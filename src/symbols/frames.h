// Resolves an address to the source functions and lines that it stands for.
#pragma once

#include "symbols/binary.h"
#include "symbols/function_table.h"

struct source_frame {
    struct source_function *function; // Belongs to the binary.
    struct source_line at;
};

typedef VECTOR(struct source_frame) source_frames;

// Replaces `ret` with at least one frame: the outermost first, then those inlined into it.
void binary_frames(struct binary *binary, uint64_t address, source_frames *ret);
// The function of the outermost frame.
struct source_function *binary_function(struct binary *binary, uint64_t address);
