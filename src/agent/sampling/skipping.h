// Spares a thread that is hardly ever in the kernel the signal on every tick, which in a virtual
// machine costs as much as its samples do.
//
// The timer then skips some ticks, and fires on two in a row. The first signal only tells how much
// kernel time has passed. The second tells whether its own tick was in the kernel, and if it was,
// that stack stands for the time before it too.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct skipper {
    unsigned skip;   // Ticks that are to pass without a signal from now.
    bool after_skip; // The next signal is the second of two.
    int64_t
        user_score; // Rises with each tick in user mode, and falls faster with those in the kernel.
    uint64_t ticks_seen;
    uint64_t unplaced; // Kernel time from stray ticks among the skipped ones.
    uint64_t onset;    // That of a longer phase. It stays unsampled unless the phase goes on.
};

// At each signal, with the numbers of ticks since the last one and what those in the kernel weigh.
// Gives the weight of a kernel sample here, and sets `skip`.
uint64_t skipper_on_signal(struct skipper *skipper, uint64_t user_ticks, uint64_t kernel_ticks,
                           uint64_t kernel_weight);
