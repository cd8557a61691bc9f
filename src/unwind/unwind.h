// Walks a stack by the call frame information in its modules' .eh_frame.
//
// For each frame, the walk finds the module that holds the pc, decodes the rule for that address
// (entry.h, rule.h) or takes it from the cache, and applies it to get the caller's registers
// (step.h). Every step must move up the stack, so a walk ends even on corrupt data.
//
// Code without a rule, such as a JIT's, is left by its frame pointer. Such steps are kept only if
// the walk then reaches the thread's first frame.
//
// The caller owns all memory: the target, the cache and the buffer of frames. The walk takes no
// lock, allocates nothing and checks every read, so it is safe in a signal handler. It needs under
// 2 KB of stack.
#pragma once

#include "base/code_ref.h"
#include "unwind/registers.h"
#include "unwind/tables.h"

struct unwind_module {
    uint32_t number; // As in a code_ref. Other code at the same addresses needs another number.
    uint64_t start, end, bias;
    struct unwind_tables tables;
};

// Run-time addresses; empty if unknown.
struct unwind_range {
    uint64_t low, high;
};

// False if `pc` is in no module. The tables stay readable until the walk returns.
typedef bool unwind_module_finder(void *context, uint64_t pc, struct unwind_module *module);

enum { UNWIND_MOST_INTERPRETED = 256 };

// The frames of interpreted functions, which a walk puts outside the interpreter's frame that runs
// them. Set `is_read` to false before each walk.
struct interpreted_stack {
    struct unwind_range interpreter; // Its code.
    // Fills in `count` and `frames`, if a walk comes to need them. It gets the target's context.
    void (*read)(void *context, struct interpreted_stack *stack);
    bool is_read;
    uint32_t count, placed;
    struct interpreted_frame {
        code_ref code;
        uint64_t anchor;               // An address in that frame of the interpreter's.
    } frames[UNWIND_MOST_INTERPRETED]; // Innermost first.
};

// The thread whose stack is walked.
struct unwind_target {
    struct unwind_range stack, signal_stack;
    // Optional. A frame whose stack pointer is this high is the thread's first. It serves entry
    // code without unwind data, such as the loader's while constructors run.
    uint64_t first_sp;

    unwind_module_finder *find_module;
    // Optional. It serves for words that are seldom code, if `find_module` is slow to fail.
    unwind_module_finder *find_known;
    struct interpreted_stack *interpreted; // Optional.
    // Called for aligned words within the two stacks. NULL reads this process's own memory.
    bool (*read_word)(void *context, uint64_t address, uint64_t *word);
    void *context;
};

enum { UNWIND_CACHE_SLOTS = 512 };

// Decoded rules, for one address space and one walk at a time. A zeroed cache is empty. Its keys
// are code_refs, so a module's number acts as the generation and unloading leaves nothing stale.
struct unwind_cache {
    uint64_t hits, misses;
    struct unwind_cache_slot {
        code_ref code;
        uint64_t rule[5];
    } slots[UNWIND_CACHE_SLOTS];
};

enum unwind_end {
    UNWIND_COMPLETE,      // It reached the thread's first frame.
    UNWIND_FOREIGN_STACK, // The stack pointer is in neither stack: a coroutine's, say.
    UNWIND_NO_MODULE,     // Generated code, or a library that the finder does not know yet.
    UNWIND_NO_RULE,       // The code has no unwind data, or data that cannot be decoded.
    UNWIND_NO_REGISTER,   // The rule needs a register whose value is not known.
    UNWIND_BAD_FRAME,     // The rule leads out of the stack, or not up it.
    UNWIND_TOO_DEEP,      // More than UNWIND_MOST_STEPS frames.
};

enum { UNWIND_MOST_STEPS = 1 << 15, UNWIND_LEAST_FRAMES = 4 };

struct unwind_result {
    uint32_t count; // At least 1.
    enum unwind_end end;
};

// Writes the stack innermost first, each frame as an address inside an instruction: an interrupted
// pc, or a return address less one. If it has more than `capacity` frames (UNWIND_LEAST_FRAMES or
// more), CODE_REF_GAP stands for its middle. Overwrites `registers`.
struct unwind_result unwind_stack(const struct unwind_target *target,
                                  struct unwind_registers *registers, struct unwind_cache *cache,
                                  code_ref *frames, uint32_t capacity);
// Adds the interpreted frames that a walk which broke off has not reached, and gives the new count.
uint32_t unwind_add_interpreted(const struct unwind_target *target, code_ref *frames,
                                uint32_t count, uint32_t capacity);
