// Unwinds a thread and writes its samples, each with only the frames that differ from the last.
// Safe in a signal handler, but not re-entrant.
#pragma once

#include "protocol/arena.h"
#include "unwind/unwind.h"

struct stack {
    uint32_t count;
    bool complete;
    code_ref frames[STACK_MOST_FRAMES];
};

// The registry reads a file's headers at each look-up, and after an interrupt those pages are cold.
struct known_modules {
    uint32_t generation, added;
    struct unwind_module items[8];
};

struct stacks {
    struct unwind_target target;
    struct known_modules modules;
    struct stack walked, written;
    struct unwind_cache cache;
    struct interpreted_stack python;
};

// `stacks` is zeroed.
void stacks_init(struct stacks *stacks, struct unwind_range bounds, uint64_t first_sp);
// Fills in `walked`.
void stacks_walk(struct stacks *stacks, struct unwind_registers *registers);
// Writes the sample with the stack in `walked`.
void stacks_write(struct stacks *stacks, struct arena_ring *ring, struct arena_sample *sample);
