// Resolves an address to the source functions and lines that it stands for.
//
// Compilers inline a function, split it into pieces such as `.part` and `.cold`, and outline its
// OpenMP constructs. This module undoes that: every copy and piece maps to one `source_function`,
// and an outlined body takes the name of the function around its directive. DWARF is preferred,
// then the symbol table, and then the code that hands the body to the runtime.
#pragma once

#include "symbols/binary.h"
#include "symbols/function_table.h"

// The readable name of the source function around the directive, for the caller to free; or NULL.
char *outlined_parent(struct binary *binary, const struct source_function *function);
// ORIGIN_REGION or ORIGIN_TASK, by the entry point that the function is handed to.
enum function_origin outlined_origin(struct binary *binary, const struct source_function *function);

struct source_frame {
    struct source_function *function; // Belongs to the binary.
    struct source_line at;
};

typedef VECTOR(struct source_frame) source_frames;

// Replaces `ret` with at least one frame: the outermost first, then those inlined into it.
void binary_frames(struct binary *binary, uint64_t address, source_frames *ret);
// The function of the outermost frame.
struct source_function *binary_function(struct binary *binary, uint64_t address);
