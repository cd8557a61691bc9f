// Rows that describe code and the samples taken in it. Conventions are in profile.h.
#pragma once

#include "profile/rows_run.h"

enum module_kind {
    MODULE_USER,
    MODULE_SYSTEM,  // The C, C++ and Fortran libraries, the loader and the vDSO.
    MODULE_RUNTIME, // An OpenMP runtime, known by what it defines.
    MODULE_AGENT,
    MODULE_MPI, // An MPI library or one of its Fortran bindings, but not their plug-ins.
    MODULE_KIND_COUNT
};

// One ELF file, however often it was loaded.
struct module_row {
    const char *path;
    const char *name;     // Its soname, or else its file name.
    const char *build_id; // Hexadecimal; "" if it has none.
    const char *producer; // The compiler and its flags, where debug information gives them.
    int32_t kind;         // enum module_kind
    bool has_symbols, has_lines;
};

struct load_row {
    row_id process, module;
    int64_t bias;
};

struct file_row {
    const char *path;
    const char *text; // The bytes of the file; NULL if it was not found or not wanted.
    bool changed;     // It differs from what was compiled, or is newer than the binary.
};

enum function_kind {
    FUNCTION_NAMED,
    FUNCTION_UNNAMED, // Named by its module and start, such as "libgomp.so.1+0x1c2a0".
    FUNCTION_REGION,  // Outlined from a parallel or teams construct.
    FUNCTION_TASK,    // Outlined from a task construct.
    FUNCTION_MARKER,  // No code: such as "[partial stack]" or "[unknown code]".
    FUNCTION_KIND_COUNT
};

// A function as the source has it: inlined copies and .cold or .part pieces share its row.
struct function_row {
    row_id module;       // NO_ID for a marker.
    const char *name;    // Readable, without parameters. Outlined code has its source function's.
    const char *symbol;  // As the linker knows it; "" if it has none.
    int32_t kind;        // enum function_kind
    row_id file;         // May be NO_ID.
    int32_t line;        // Where it is declared, or the directive's line; 0 if unknown.
    bool in_runtime;     // It belongs to an OpenMP runtime or the agent, whatever its module.
    bool is_unoptimised; // Its debug information shows that it was built with -O0.
    // It is the program's own, and its calls show that it shares out no loop.
    bool is_undivided;
};

// A place in a function's source.
struct frame_row {
    row_id function;
    row_id file;         // May be NO_ID.
    int32_t line;        // 0 if unknown.
    row_id inlined_into; // The frame of the call that this one replaced, or NO_ID.
};

// An address inside an instruction, as the module's file has it.
struct location_row {
    row_id module; // NO_ID for a marker.
    int64_t address;
    row_id frame; // The innermost.
};

// A node of the call tree. A worker's stack goes on under the code that opened its region. The
// runtime's and the agent's frames are kept. A stack whose walk failed has "[partial stack]" where
// frames are missing.
struct stack_row {
    row_id caller; // NO_ID for an outermost frame.
    row_id location;
};

// A set of labels: this one and those of `next`. Use labels.h to make and read them.
struct label_row {
    const char *key, *value;
    row_id next; // May be NO_ID.
};

// Samples that agree in everything but their totals.
struct sample_row {
    row_id thread, stack;
    int32_t kind;      // SAMPLE_USER, _KERNEL, _BLOCKED or _EVENT of protocol/arena.h
    row_id event;      // NO_ID unless the kind is SAMPLE_EVENT.
    int32_t state;     // enum thread_state
    row_id site;       // Where the ledger was.
    row_id held_site;  // Where the lock of `lock_blame_s` was taken; may be NO_ID.
    int32_t bucket;    // Covers the run's `bucket_s` from this many of them.
    double instance_s; // The middle of the innermost instance's duration bucket; NAN if none.
    bool complete;     // The thread's own stack was walked to its end.
    row_id labels;     // May be NO_ID.

    int64_t count;
    double weight; // Seconds, or occurrences of the event.
    // The weight times the number of threads kept waiting at each sample's instant.
    double idle_blame_s, lock_blame_s;
};

enum instruction_traits {
    INSTRUCTION_CALLS = 1,
    INSTRUCTION_JUMPS = 2,
    INSTRUCTION_CONDITIONAL = 4,
    INSTRUCTION_RETURNS = 8,
    INSTRUCTION_LOADS = 16,
    INSTRUCTION_STORES = 32,
    INSTRUCTION_DIVIDES = 64, // Also square roots.
    INSTRUCTION_ATOMIC = 128,
    INSTRUCTION_TRAPS = 256, // Also a call that never returns.
    INSTRUCTION_PADS = 512,
};

// Kept for the functions that samples fell in, in order of module and address.
struct instruction_row {
    row_id module;
    int64_t address;
    int32_t size;
    row_id frame;
    int32_t traits; // enum instruction_traits bits
    const char *text;
    int64_t target;          // Of a direct call or jump; else -1.
    const char *target_name; // "" if unknown, or within the same function.
};
