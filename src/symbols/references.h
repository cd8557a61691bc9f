// Finds the code that hands an outlined function to the runtime, by the instructions that refer
// to it. The first question scans all of the binary's code once.
#pragma once

#include "symbols/binary.h"

struct reference_list {
    const struct reference *items;
    size_t count;
};

// Gives the instructions that take the function's address and, for one of Clang's outlined
// functions, those that call it. The nearest before the function comes first, since that is where
// Clang puts its parent. The list belongs to the binary.
struct reference_list references_to(struct binary *binary, uint64_t function);

// If `address` is in a direct call to a .part that was split off a function, its target; else 0.
uint64_t references_part_called_at(struct binary *binary, uint64_t address);

// Finds the first call to the OpenMP runtime that takes a function, from `address` on.
// Gives the entry point's name, or NULL.
const char *references_next_launch(struct binary *binary, uint64_t address,
                                   struct instruction *ret);
