// A user's file that assigns a runtime's functions to states: lines of `STATE PATTERN`.
#pragma once

#include "base/error.h"
#include "outside/reading/meaning.h"

struct error *runtime_map_read(const char *path, struct runtime_map **ret);
void runtime_map_destroy(struct runtime_map *map); // Accepts NULL.

// By the first line that matches the symbol or its demangled name.
bool runtime_map_find(const struct runtime_map *map, const char *symbol, struct meaning *ret);
