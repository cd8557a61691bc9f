// What a process's ELF files tell about the frames of its stacks: whose code a frame is, and what
// it has called. Each address is examined once and then cached. The reader owns the open files.
#pragma once

#include "base/keyed.h"
#include "outside/reading/meaning.h"
#include "symbols/binary.h"

#include "protocol/arena.h"

struct frame_facts {
    struct meaning meaning; // Of its own function.
    bool in_runtime;
    bool is_openmp, in_libgomp;    // It is in libomp or libgomp; it is in libgomp.
    bool outlined, is_region_body; // GCC's names do not tell a task from a region's body.
    code_ref function;             // Where that starts.
};

// What a frame's call instruction shows. If the callee ended in a tail call, it has no frame, and
// this is the only evidence of it.
struct call_facts {
    struct meaning callee;
    const char *callee_name;
    bool by_pointer;       // An indirect call, which is how a runtime calls the program.
    bool after_by_pointer; // The call before it in its function was by pointer.
    // Of a fork:
    code_ref body;        // The outlined function; 0 if it is not known.
    bool body_is_certain; // It is what the instructions before the fork pass.
    bool body_varies;     // It calls functions that end in different forks, or may do so.
    bool limits_team;     // libomp is told a team size first, and keeps its other threads waiting.
};

struct code_reader {
    const struct runtime_map *map; // May be NULL.
    KEYED(struct binary *) binaries;
    KEYED(struct frame_facts) frames;
    KEYED(struct call_facts) calls;
    bool met_runtime;
    bool program_is_opaque; // It is static and has no symbols.
};

void code_reader_deinit(struct code_reader *reader);
// `descriptor` is the file if the module is the program itself; else -1.
void code_add_module(struct code_reader *reader, const struct arena_module *module,
                     const char *path, int descriptor);

struct frame_facts code_frame(struct code_reader *reader, code_ref frame);
// The result may be added to, and is valid until the next call.
struct call_facts *code_call(struct code_reader *reader, code_ref frame);
