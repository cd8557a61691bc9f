// Corrects the ledger by samples where calls are too brief to be timed truly.
//
// Reading the clock around a call of 100 ns changes the call by about as much as it measures: the
// processor no longer overlaps it with the code around it, and contended cache lines move
// differently. A sample disturbs nothing before it arrives, but there are few samples. So the total
// time of such calls and of the code between them is *split* by both, each weighted by its
// precision. Samples soon decide for calls that come every 100 ns; timing does at 5 µs.
//
// Two kinds of time are split: a site's runs of untimed calls (throttle.h), and the brief timed
// intervals of tasks (tasks.h). A split belongs to one thread, and is not for signal handlers.
#pragma once

#include "agent/ledger/transition.h"

// A part of the split time that belongs elsewhere than where it passed.
struct split_part {
    uint64_t timed;    // How large timing makes it.
    uint64_t weight;   // Of the samples that fell into it.
    int64_t corrected; // How much more than `timed` it has been given so far.
};

struct split {
    uint64_t ticks, calls;
    struct sample_total samples;
    struct split_part in_calls;
    struct split_part in_other; // The agent's code, and the runtime's outside the calls.
};

// `part / whole` of `ticks`.
uint64_t split_share(uint64_t ticks, uint64_t part, uint64_t whole);

// Moves up to `ticks` between two of a thread's accounts, and returns how many there were to move.
uint64_t split_move(struct charge_target from, struct charge_target to, uint64_t ticks);

// Moves time either way between `home` and `target`, so that `part` has its best estimate.
void split_correct(const struct split *split, struct split_part *part, struct charge_target home,
                   struct charge_target target);
