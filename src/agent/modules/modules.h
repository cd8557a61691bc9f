// The ELF files that are loaded in this process, and the arena's list of those that were seen.
#pragma once

#include "base/code_ref.h"
#include "base/macros.h"

#include <stdatomic.h>
#include <stdbool.h>

// Advances before and after each dlclose: an address may mean other code once it has changed.
extern INTERNAL _Atomic uint32_t modules_generation;

// Lists the module in the arena on first sight. Safe in a signal handler.
code_ref modules_code_ref(const void *address);
// The addresses that the module around `address` spans. Works whether or not the agent has
// started. Not for signal handlers.
bool modules_extent(const void *address, uintptr_t *start, uintptr_t *end);
