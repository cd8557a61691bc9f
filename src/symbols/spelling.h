// Reads what compilers encode in a symbol's name: the name in the source, and whether the function
// was outlined, split or cloned. These are pure functions of a string, and read no file.
#pragma once

#include <stdbool.h>

enum function_origin {
    ORIGIN_SOURCE,
    ORIGIN_UNNAMED,
    ORIGIN_OUTLINED, // From a region or a task: GCC's symbols do not say which.
    ORIGIN_REGION,
    ORIGIN_TASK,
};

#define FLANG_MAIN "_QQmain"

// Each result is the caller's to free.

// "solve" for "solve.part.0.cold" or "solve@@V1". An outlined function keeps its own suffix.
char *symbol_of_whole_function(const char *symbol);
// Demangled, without parameters. A symbol that is not mangled, or cannot be read, stays as it is.
char *symbol_readable(const char *symbol);
// From what flang's debug information calls the main program: its name in capitals, or its symbol.
char *flang_program_name(const char *name);
// The symbol of the function that this one was outlined from; NULL if it does not tell.
char *symbol_of_parent(const char *symbol);

enum function_origin symbol_origin(const char *symbol);
// Whether its readable form says as much as debug information would, or more.
bool symbol_has_full_name(const char *symbol);
// Whether Clang outlined it from a target region.
bool symbol_is_target_body(const char *symbol);
