// Measures the region's own code between one barrier and the next.
//
// A segment is one thread's passage from the start of a region, or from a barrier, to the next
// barrier. GCC's static loops and the bodies of `single` and `masked` make no call, so the barrier
// that ends a segment is the only sign of which code it ran, and that is known only afterwards. The
// time is therefore booked to the region as it passes, and each barrier notes how much of it came
// before that barrier. The recorder moves it there (model/rows/segments.c), together with the
// samples and state intervals that the segment holds.
//
// A barrier that the throttle leaves untimed ends no segment, and so costs nothing here.
#pragma once

#include "agent/ledger/transition.h"

// Begins a segment at the thread's last transition.
static ALWAYS_INLINE void segment_begin(struct agent_thread *self)
{
    struct membership *member = &self->ledger.member;
    member->segment = (struct segment){.began = self->shared.position.since,
                                       .earlier_work = member->region->shared.time[STATE_WORK]};
    self->shared.position.segment_began = member->segment.began;
}

// Notes a loop or sections that the runtime announced, so that it learns which barrier closes it.
static ALWAYS_INLINE void segment_add_workshare(struct agent_thread *self,
                                                struct site_counters *workshare)
{
    struct segment *segment = &self->ledger.member.segment;
    if (workshare->last_segment == segment->began)
        return;
    workshare->last_segment = segment->began;
    workshare->next_in_segment = segment->workshares;
    segment->workshares = workshare;
}

// The thread has come back from a nested region, which it opened from `from` and was in for
// `ticks`.
static inline void segment_resume(struct agent_thread *self, const struct site_counters *from,
                                  uint64_t ticks)
{
    struct membership *member = &self->ledger.member;
    self->shared.position.segment_began = member->segment.began;
    if (from == member->region)
        member->segment.nested += ticks;
}

// The thread's last transition was its arrival at `barrier`: the region itself for the closing one.
void segment_end(struct agent_thread *self, struct site_counters *barrier);
