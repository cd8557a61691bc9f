// Sparse histograms of durations, in a thread's own memory.
#pragma once

#include "agent/thread.h"

struct octave {
    struct arena_octave shared;
    struct octave *next;
};

// `octaves` is the agent's own list, and `published` the recorder's view of it.
void histogram_add(struct agent_thread *self, struct octave **octaves, _Atomic arena_ref *published,
                   uint64_t ticks, uint64_t count);
