// Names data by their address, down to the member, from a file's symbols and DWARF.
//
// A path reads as the source would have it, with empty subscripts: "tally[].sum", or in Fortran
// "tally(:)%sum". Subscripts at the end are left out. Strings are in the given pool or the binary.
#pragma once

#include "base/arch.h"
#include "symbols/binary.h"

// The global, static or module variable at an address of the file; NULL if there is none. The unit
// of the code at `user` is searched first.
const char *binary_global_at(struct binary *binary, uint64_t address, uint64_t user,
                             struct pool *pool);

// A local array or structure, or what a local pointer or reference leads to.
struct local_data {
    const char *name;
    uint64_t start;
    // If the address lies in the first object there, its path; else NULL. A pointer may still lead
    // to an array that holds the address.
    const char *path;
};

typedef VECTOR(struct local_data) local_data_list;

// Appends those whose place follows from the registers at `pc`, outermost scope first. `address`
// and the starts are run-time addresses.
void binary_locals_at(struct binary *binary, uint64_t pc, const struct arch_registers *registers,
                      uint64_t address, struct pool *pool, local_data_list *ret);
