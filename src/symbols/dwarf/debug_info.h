// Answers questions about addresses from a file's DWARF: the line, the chain of inlined calls, and
// each function's name and declaration.
//
// A compilation unit is indexed when an address in it is first asked about, and a function's
// inlined calls likewise. Whatever cannot be read counts as absent, so damaged DWARF is never an
// error. Strings belong to the `debug_info`, which must not outlive its ELF file.
#pragma once

#include "base/vector.h"
#include "symbols/elf/elf_file.h"

struct debug_info;

struct source_line {
    const char *file; // NULL if unknown.
    int line, column; // 0 if unknown.
};

// A function's own code, or a copy of it that was inlined.
struct debug_scope {
    Dwarf_Die entry;
    struct source_line call; // Of an inlined copy.
};

typedef VECTOR(struct debug_scope) debug_scopes;

// NULL if the file has no debug information.
struct debug_info *debug_info_create(const struct elf_file *file);
void debug_info_destroy(struct debug_info *debug); // Accepts NULL.

// The compiler and flags of the unit that holds `address`; may be NULL.
const char *debug_info_producer(struct debug_info *debug, uint64_t address);
// Whether the unit that holds `address` shows that it was compiled without optimisation.
bool debug_info_is_unoptimised(struct debug_info *debug, uint64_t address);

// A row that begins below `lowest` belongs to a neighbour, and does not count.
struct source_line debug_info_line(struct debug_info *debug, uint64_t address, uint64_t lowest);
// A number that is equal for code from the same line and column; 0 if unknown. Accepts NULL.
static inline int64_t debug_info_position(struct debug_info *debug, uint64_t address)
{
    struct source_line at = debug ? debug_info_line(debug, address, 0) : (struct source_line){0};
    return (int64_t)at.line << 32 | (uint32_t)at.column;
}

// The first statement at exactly this address. Several can share one.
struct source_line debug_info_first_line(struct debug_info *debug, uint64_t address);
// Where the row of the line table that holds `address` begins; 0 if there is none.
uint64_t debug_info_row_start(struct debug_info *debug, uint64_t address);

// Appends the scopes around `address`, outermost first.
void debug_info_scopes(struct debug_info *debug, uint64_t address, debug_scopes *ret);

// These take the entry of a scope.
// The linker's name for it, or else its plain name; NULL if it has neither.
const char *debug_function_symbol(Dwarf_Die *function);
// With its namespaces, classes or modules. The caller frees it.
char *debug_function_name(struct debug_info *debug, Dwarf_Die *function);
struct source_line debug_function_declaration(struct debug_info *debug, Dwarf_Die *function);
// The function that it is nested in, as GCC's outlined functions are.
bool debug_function_parent(struct debug_info *debug, Dwarf_Die *function, Dwarf_Die *ret);
// 0 if it has no code of its own.
uint64_t debug_function_start(Dwarf_Die *function);
