// Sparse histograms of durations, in a thread's own memory.
#pragma once

#include "agent/thread.h"

struct octave {
    struct arena_octave shared;
    struct octave *next;
};

// The agent's own index of the octaves.
struct octave_index {
    struct octave *chains[8];
};

// `published` is the recorder's list of them.
void histogram_add(struct agent_thread *self, struct octave_index *histogram,
                   _Atomic arena_ref *published, uint64_t ticks, uint64_t count);
