// Numbers each load of an ELF file, and lists it in the arena. Safe in a signal handler.
#pragma once

#include "unwind/unwind.h"

// NULL if the address is in no file that can be listed.
const struct unwind_module *registry_find(uintptr_t address);
void registry_reset_after_fork(void);
