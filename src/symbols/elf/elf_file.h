// One open ELF file, with the separate debug file that belongs to it. If a request gives a build
// id, only a file with that id is accepted, so a rebuilt program never lends its names to an old
// run. Addresses are the file's own, without a load bias. Everything that is read from the file
// stays valid until `elf_file_deinit`.
#pragma once

#include "base/error.h"

#include <elfutils/libdwfl.h>
#include <gelf.h>
#include <stdbool.h>
#include <time.h>

struct elf_request {
    const char *path; // "[vdso]" stands for this process's vDSO.
    int descriptor;   // Tried before the path, unless it is -1. Stays the caller's.
    const uint8_t *build_id;
    size_t build_id_bytes; // With 0, any file will do.
    bool debuginfod;
};

struct elf_file {
    Dwfl *session;
    Dwfl_Module *module;
    Elf *elf;
    GElf_Ehdr header;
    struct timespec modified;
};

struct byte_span {
    const uint8_t *bytes;
    size_t size;
};

struct error *elf_file_init(struct elf_file *file, const struct elf_request *request);
void elf_file_deinit(struct elf_file *file);

// NULL if the file has no debug information.
Dwarf *elf_file_dwarf(const struct elf_file *file, Dwarf_Addr *ret_bias);

// Gives the segments of one type in turn; `*cursor` starts at 0.
bool elf_file_next_segment(const struct elf_file *file, uint32_t type, size_t *cursor,
                           GElf_Phdr *ret);
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *ret);
// From `address` to the end of its executable segment; empty if it is in none.
struct byte_span elf_file_code(const struct elf_file *file, uint64_t address);
// The same for a segment that cannot be written.
struct byte_span elf_file_constants(const struct elf_file *file, uint64_t address);
