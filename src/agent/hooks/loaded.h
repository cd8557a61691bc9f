// Reads the dynamic symbols of loaded modules. Unlike dlsym it allocates nothing, leaves dlerror
// alone, and does not wait for a dlopen whose constructor has opened a parallel region.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct loaded {
    uintptr_t start, end, bias;
    const char *path;
    const ElfW(Dyn) * dynamic;
    const ElfW(Phdr) * segments;
    unsigned segment_count;
    unsigned order; // In which the modules were loaded.
};

// Stops when `visit` returns true, and tells whether it did.
bool loaded_each(bool (*visit)(const struct loaded *module, void *context), void *context);
bool loaded_around(const void *address, struct loaded *ret);

static inline bool loaded_holds(const struct loaded *module, const void *address)
{
    return (uintptr_t)address >= module->start && (uintptr_t)address < module->end;
}

// The function of that name and version, or else of its default version; NULL if there is none.
void *loaded_function(const struct loaded *module, const char *name, const char *version);

struct import {
    const char *name;
    bool weak;
    void *slot;        // Where the module keeps the address; it may be unaligned.
    const void *bound; // What is there so far.
};

bool loaded_each_import(const struct loaded *module,
                        bool (*visit)(const struct import *import, void *context), void *context);
