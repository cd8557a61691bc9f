// What an ELF file needs and offers, and so whether it is a system library or an OpenMP runtime.
#pragma once

#include "base/vector.h"
#include "symbols/elf/elf_file.h"

// The strings belong to the file.
struct linkage {
    const char *soname; // NULL if it has none.
    VECTOR(const char *) needed;
    VECTOR(const char *) openmp_imports; // Ends in NULL.
    bool has_loader;
    bool is_runtime; // It is an OpenMP runtime and little else.
    bool is_mpi;     // It is an MPI library, or a binding of one.
};

void linkage_init(struct linkage *linkage, const struct elf_file *file);
void linkage_deinit(struct linkage *linkage);

// "libgomp", "libomp" or "libiomp5" if the file is that runtime or contains it; else NULL.
const char *linkage_find_runtime(const struct linkage *linkage, const struct elf_file *file);

// These take a soname or a file name. `file` is NULL if the library could not be opened.
bool library_is_system(const char *name, const struct elf_file *file);
bool library_is_agent(const char *name);
bool library_is_runtime(const char *name);
// The part of a runtime that offloads, which is a library of its own.
bool library_drives_devices(const char *name);
bool library_must_load_first(const char *name);
