// What can be told about a program from its file, before it runs.
#pragma once

#include "base/error.h"

#include <stdbool.h>

struct program_facts {
    bool is_elf;      // False for a script, say; nothing but `privileged` is known then.
    bool privileged;  // Setuid, setgid or file capabilities: the loader ignores LD_PRELOAD.
    bool is_32_bit;   // The agent cannot be loaded into these two.
    bool is_foreign;  // For another processor.
    bool is_static;   // It has no loader, so nothing can be preloaded.
    bool uses_openmp; // It imports or contains OpenMP entry points.
    bool runtime_built_in;
    bool has_agent;     // The agent was linked into it, so it needs no preloading.
    char runtime[64];   // The runtime that it needs ("libgomp.so.1") or contains; else "".
    char sanitizer[64]; // A library that insists on being loaded first ("libasan.so.8"); else "".

    // Only with PROGRAM_WITH_DEBUG_FACTS.
    bool has_symbols, has_lines;
    bool unoptimised; // Its debug information shows a build without optimisation.
};

enum program_depth { PROGRAM_LOADING_FACTS, PROGRAM_WITH_DEBUG_FACTS };

// Fails only if there is no such file.
struct error *program_inspect(const char *path, enum program_depth depth,
                              struct program_facts *ret);
