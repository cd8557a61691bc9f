// Recognises a loop that only waits for another thread.
//
// Such a loop is small, uses fixed addresses, stores nothing but its attempts at a lock, and
// computes nothing. Above all it cannot end by itself: its test depends on what it reads, and not
// on anything that it carries from one pass to the next. A loop that pauses or yields has said what
// it is for, and may also give up after a number of passes.
#pragma once

#include "symbols/binary.h"

struct spinning_code {
    uint64_t poll;   // The instruction that reads what the loop waits for, or calls for it.
    bool takes_lock; // The loop tries to take a lock.
};

// Whether the instruction that holds `address` is part of such a loop.
bool binary_spins_at(struct binary *binary, uint64_t address, struct spinning_code *ret);
