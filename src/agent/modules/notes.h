// Finds a note in a loaded ELF file. Safe in a signal handler.
#pragma once

#include "agent/modules/finder.h"

struct note {
    const uint8_t *bytes; // NULL if there is no such note.
    size_t size;
};

struct note notes_find(const struct loaded_file *file, const char *owner, uint32_t type);
