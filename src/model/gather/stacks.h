// Stores each distinct stack once, as a tree of unnamed code addresses.
#pragma once

#include "base/keyed.h"
#include "profile/profile.h"
#include "protocol/records.h"

// The outermost frame of a stack whose walk failed.
#define CODE_REF_PARTIAL (CODE_REF_GAP - 1)
// The only frame of time in the kernel that has no stack.
#define CODE_REF_UNPLACED (CODE_REF_GAP - 2)

enum {
    RAW_STACK_MOST_FRAMES = STACK_MOST_FRAMES + 1,
    // Once there are this many frames, the recursion in a new deep stack is folded. That is enough
    // for a function that calls itself; subsampling.h bounds the rest.
    RAW_STACKS_EXACT_FRAMES = 100000,
};

struct raw_frame {
    code_ref code;
    row_id caller; // An earlier frame, or NO_ID.
    row_id process;
};

struct raw_stacks {
    KEYED(struct raw_frame) frames;
    // The stack added last, outermost frame first. The next one mostly starts the same.
    row_id last[RAW_STACK_MOST_FRAMES];
    size_t last_depth;
};

// Gives the innermost frame of a sample record's stack. With `shed_callers`, a stack that is new
// keeps only that frame.
row_id raw_stacks_add(struct raw_stacks *stacks, row_id process, const struct record *record,
                      bool shed_callers);
// Frees each frame whose entry in `numbers` is NO_ID, and sets the others' entries to their new
// numbers. The caller of a frame that stays must stay too.
void raw_stacks_keep(struct raw_stacks *stacks, row_id *numbers);
