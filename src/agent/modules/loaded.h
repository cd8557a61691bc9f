// Lists the ELF files that the loader has mapped, and reads their dynamic symbols. Unlike dlsym
// this allocates nothing, leaves dlerror alone, and does not wait for a dlopen whose constructor
// has opened a parallel region. Listing takes the loader's lock; a signal handler uses finder.h.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

// Its pointers lead into the loader's memory and last while the file is loaded.
struct loaded_file {
    uintptr_t start, end, bias;
    const char *name; // As the loader has it: relative, or empty for the program itself.
    const ElfW(Dyn) * dynamic;
    const ElfW(Phdr) * headers;
    unsigned header_count;
    unsigned order; // In which the files were loaded; known only from a listing.
};

// Safe in a signal handler.
struct loaded_file loaded_describe(const char *name, uintptr_t bias, const ElfW(Phdr) * headers,
                                   unsigned header_count);

// Stops when `visit` returns true, and tells whether it did.
bool loaded_each(bool (*visit)(const struct loaded_file *module, void *context), void *context);
bool loaded_around(const void *address, struct loaded_file *ret);
unsigned loaded_count(void);

static inline bool loaded_holds(const struct loaded_file *module, const void *address)
{
    return (uintptr_t)address >= module->start && (uintptr_t)address < module->end;
}

// The function of that name and version, or else of its default version; NULL if there is none.
void *loaded_function(const struct loaded_file *module, const char *name, const char *version);

struct import {
    const char *name;
    size_t symbol; // Its number in the module.
    bool weak;
    bool is_own;       // The module defines it too, but lets another definition take its place.
    bool is_lazy;      // The loader will bind it at its first call.
    void *slot;        // Where the module keeps the address; it may be unaligned.
    const void *bound; // What is there so far.
};

// Visits the references that the loader binds, except those to the module's own symbols.
bool loaded_each_import(const struct loaded_file *module,
                        bool (*visit)(const struct import *import, void *context), void *context);
// The same, with those included.
bool loaded_each_reference(const struct loaded_file *module,
                           bool (*visit)(const struct import *import, void *context),
                           void *context);
// NULL if any version will do.
const char *loaded_version_needed(const struct loaded_file *module, const struct import *import);
// Binds a reference anew, if its slot can be written. The loader must have finished with the
// module.
void loaded_rebind(const struct loaded_file *module, const struct import *import, const void *to);
