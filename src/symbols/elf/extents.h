// Finds the extent of the function that holds an address. It comes from a symbol's size, a PLT
// stub, or else the function's bounds in .eh_frame, which even a stripped file has. An address
// never takes the name of a symbol that ends before it. Names are borrowed from the ELF file.
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/ranges.h"

struct extent {
    uint64_t start, end;
    const char *symbol; // NULL if it has no name. A stub has that of its target.
    uint32_t object;    // Tells static functions of one name apart; 0 for a global one.
    bool is_stub;
};

struct extents;

struct extents *extents_create(const struct elf_file *file);
void extents_destroy(struct extents *extents); // Accepts NULL.

// Where nothing gives bounds, the extent is the address alone.
struct extent extents_find(struct extents *extents, uint64_t address);
// The symbol that starts exactly there, or NULL.
const char *extents_symbol_at(const struct extents *extents, uint64_t address);
// 0 if there is no such function.
uint64_t extents_address_of(struct extents *extents, const char *symbol);
// The symbol whose address the loader puts in this slot of the GOT, or NULL.
const char *extents_slot_symbol(struct extents *extents, uint64_t slot);
// The `object` of the function `whole`, given that of a piece that was split off it. Pieces are
// local symbols even where their function is global.
uint32_t extents_object_of_whole(struct extents *extents, const char *whole, uint32_t object);
// Whether there is a full symbol table, and not just the exports.
bool extents_have_local_symbols(const struct extents *extents);
