// Where a module's unwind data lies. Safe in a signal handler.
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Bytes that are readable here, and the address that they have in the module's ELF file (without
// the load bias). Their contents are not trusted. Empty if `size` is 0.
struct unwind_bytes {
    const uint8_t *bytes;
    uint64_t address;
    size_t size;
};

struct unwind_tables {
    struct unwind_bytes index;  // .eh_frame_hdr
    struct unwind_bytes frames; // Anything that contains .eh_frame.
    struct unwind_bytes code;   // Optional: for recognising stubs that have no unwind data.
};

// Finds the tables of a module that is loaded into this process.
void unwind_tables_of_loaded(struct unwind_tables *tables, const Elf64_Phdr *headers,
                             size_t header_count, uint64_t bias);
// The number of readable bytes from `address` to the end of its segment; 0 if it is in none.
size_t unwind_segment_rest(const Elf64_Phdr *headers, size_t header_count, uint64_t address);
