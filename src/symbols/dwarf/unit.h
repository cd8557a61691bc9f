// The state behind debug_info.h: compilation units, and what has been read of each.
#pragma once

#include "base/index.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/dwarf/walk.h"
#include "symbols/ranges.h"

// A function, or something that can hold one, such as a namespace.
struct outline_entry {
    Dwarf_Die entry;
    int32_t outer;
    struct inlined_tree *inlined; // NULL until it is needed.
};

struct compile_unit {
    Dwarf_Die skeleton; // It has the ranges and the line table.
    bool outlined;
    VECTOR(struct outline_entry) outline; // In the order of the file.
    struct ranges functions;              // Their values are positions in `outline`.
};

struct debug_info {
    struct ranges unit_ranges; // Their values are positions in `units`.
    struct index unit_keys;    // Of Dwarf_CU pointers, beside `units`.
    VECTOR(struct compile_unit *) units;
    struct index path_keys; // Of paths as units spell them, beside `paths`.
    VECTOR(const char *) paths;
    struct pool pool;
};

struct compile_unit *unit_at(struct debug_info *debug, uint64_t address); // May be NULL.
struct compile_unit *unit_of(struct debug_info *debug, Dwarf_CU *handle);
void unit_read_outline(struct compile_unit *unit);
// The function, namespace, class or module directly around `entry`.
bool unit_find_outer(struct debug_info *debug, Dwarf_Die *entry, Dwarf_Die *ret);
// Reads a pair of attributes such as DW_AT_call_file and DW_AT_call_line.
struct source_line unit_read_line(struct debug_info *debug, Dwarf_Die *entry, unsigned file,
                                  unsigned line);
void add_entry_ranges(struct ranges *ranges, Dwarf_Die *entry, size_t value);
void inlined_tree_destroy(struct inlined_tree *tree); // Accepts NULL.
