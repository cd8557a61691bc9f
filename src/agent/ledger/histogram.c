#include "agent/ledger/histogram.h"

#include "agent/ledger/cells.h"

void histogram_add(struct agent_thread *self, struct octave_index *histogram,
                   _Atomic arena_ref *published, uint64_t ticks, uint64_t count)
{
    unsigned bucket = duration_bucket(ticks), step = bucket % OCTAVE_STEPS;
    struct octave **octaves =
        &histogram->chains[bucket / OCTAVE_STEPS % COUNT_OF(histogram->chains)];
    struct octave *octave = *octaves;
    while (octave && octave->shared.first_bucket != bucket - step)
        octave = octave->next;
    if (!octave) {
        octave = cells_allocate(self, sizeof *octave);
        if (!octave)
            return;
        octave->shared.first_bucket = bucket - step;
        octave->shared.next = atomic_load_explicit(published, memory_order_relaxed);
        octave->next = *octaves;
        *octaves = octave;
        atomic_store_explicit(published, agent_ref(octave), memory_order_release);
    }
    octave->shared.count[step] += count;
    octave->shared.ticks[step] += ticks * count;
}
