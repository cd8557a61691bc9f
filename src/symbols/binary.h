// An executable or library whose code is to be named. This is the root of symbols/: a binary owns
// its open file and every table that is made from it, and the other modules take a binary and fill
// those tables on first use. Names and functions that they return live as long as the binary.
//
// Addresses are the file's own, without a load bias. A binary whose file is missing is valid: all
// of its code is unnamed.
#pragma once

#include "base/keyed.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/elf/extents.h"
#include "symbols/elf/linkage.h"
#include "symbols/isa/instruction.h"

enum binary_role { ROLE_USER, ROLE_SYSTEM, ROLE_RUNTIME, ROLE_AGENT, ROLE_MPI };

// An instruction that takes a function's address or calls it.
struct reference {
    uint64_t to, from; // `from` is inside the instruction.
};

struct binary {
    const char *name; // Its soname, or else its file name.
    enum binary_role role;
    struct error *missing; // Why there is no file; else NULL.
    struct elf_file file;
    struct linkage linkage;
    GElf_Shdr agent_code; // The section of an agent that was linked in; else zeroed.
    struct pool pool;

    // The fields below are filled on first use, so read them only through functions.
    bool wants_debug_info, runtime_known;
    const char *runtime;
    struct extents *extents;
    struct debug_info *debug;
    struct decoder *decoder;
    bool references_scanned;
    VECTOR(struct reference) references; // See references.h.
    struct function_table *functions;
    struct referrer_search *search;            // See frames.c.
    KEYED(struct machine_code *) machine_code; // See loops/machine_code.h.
    void (*destroy_machine_code)(struct machine_code *code);
};

struct binary *binary_create(const struct elf_request *request);
void binary_destroy(struct binary *binary); // Accepts NULL.
// For SCOPED.
void binary_release(struct binary **binary);

// "libgomp", "libomp" or "libiomp5" if it is that runtime or has it linked in; else NULL.
const char *binary_runtime(struct binary *binary);
struct extents *binary_extents(struct binary *binary);       // NULL without a file.
struct debug_info *binary_debug_info(struct binary *binary); // May be NULL.
bool binary_has_agent_at(const struct binary *binary, uint64_t address);
struct extent binary_extent(struct binary *binary, uint64_t address);
// Fails outside the file's code.
bool binary_decode(struct binary *binary, uint64_t address, struct instruction *ret);
// `instruction` is from `binary_decode`.
struct instruction_text binary_spell(struct binary *binary, const struct instruction *instruction);
// The symbol at the start of which a call or jump arrives, through a stub or not; else NULL.
const char *binary_callee(struct binary *binary, const struct instruction *instruction);
