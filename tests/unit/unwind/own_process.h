// This process as an unwind target, and libgcc's opinion of the same stacks.
#pragma once

#include "unwind/unwind.h"

enum { MOST_PLACES = 2048 };

// Run-time addresses inside instructions, innermost first.
struct places {
    uint32_t count;
    enum unwind_end end;
    uint64_t at[MOST_PLACES];
};

// Lists the loaded modules; call it outside any handler.
void own_modules_list(void);
const struct unwind_module *own_module_at(uint64_t pc); // NULL if there is none.
// For the calling thread, with its present signal stack.
struct unwind_target own_target(void);

void walk_ours(const struct unwind_target *target, struct unwind_registers *registers,
               struct unwind_cache *cache, uint32_t capacity, struct places *places);
// From the caller outward, or from the interrupted frame at `pc` if that is not 0.
void walk_libgcc(uint64_t pc, struct places *places);
