// Keeps each of a binary's source functions once, however many copies and pieces it has.
#pragma once

#include "base/index.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/spelling.h"

struct source_function {
    int32_t number;     // Counts from 0 within its binary.
    const char *name;   // Readable. Outlined code has that of the function it came from.
    const char *symbol; // "" if it has none.
    enum function_origin origin;
    struct source_line declared; // For outlined code, the directive.
    uint64_t start;              // Of outlined or unnamed code; 0 if it was only seen inlined.
    bool in_runtime;             // Or in the agent.
    bool in_linked_agent;
};

struct function_table;

struct function_table *function_table_create(void);
void function_table_destroy(struct function_table *table); // Accepts NULL.

// Gives the function that has the same name, declaration and `distinction`, or else adds a copy.
struct source_function *function_table_add(struct function_table *table,
                                           const struct source_function *function,
                                           const char *distinction);

// A cache from whatever was used to find a function, such as its address, to the function.
struct source_function *function_table_recall(const struct function_table *table, uint64_t key);
void function_table_remember(struct function_table *table, uint64_t key,
                             struct source_function *function);
