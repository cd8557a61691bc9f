// Walks a tree of debug information entries, reading each once.
#pragma once

#include <elfutils/libdw.h>
#include <stdint.h>

enum { NO_OUTER = -1, SKIP_CHILDREN = -2 };

// Bounds recursion and chains of references, which damaged input could make endless.
enum { DEEPEST_NESTING = 400 };

// Gives the `outer` for the entry's children, or SKIP_CHILDREN.
typedef int32_t entry_visitor(void *context, Dwarf_Die *entry, int32_t outer);

// The children of `top` are visited with NO_OUTER.
void walk_entries(Dwarf_Die *top, entry_visitor *visit, void *context);
