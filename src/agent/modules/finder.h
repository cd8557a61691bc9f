// Finds the loaded ELF file around an address without taking the loader's lock: through
// _dl_find_object, or before glibc 2.35 in a table of the agent's own.
#pragma once

#include "agent/modules/loaded.h"

// Safe in a signal handler. With the table, a file loaded since the last refresh is not found.
bool finder_find(uintptr_t address, struct loaded_file *file);
// Whether the address is in a file that was loaded before the agent started. Only dlclose can
// unload such a file, so it is false while one is under way. Safe in a signal handler.
bool finder_is_original(uintptr_t address);
// Brings the table up to date, if one is needed. Not for signal handlers.
void finder_refresh(void);
// The program itself, after the first refresh.
const struct loaded_file *finder_program(void);
