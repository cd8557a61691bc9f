#include "agent/ledger/segments.h"

#include "protocol/ring.h"

// A loop with `nowait` may be followed by different barriers, as at the last of many time steps.
// This is Boyer and Moore's vote, which finds the barrier that follows it most of the time.
static void vote_for_barrier(struct site_counters *workshare, const struct site_counters *barrier)
{
    if (workshare->barrier_votes == 0)
        workshare->shared.closed_by = barrier->ref;
    if (workshare->shared.closed_by == barrier->ref)
        workshare->barrier_votes++;
    else
        workshare->barrier_votes--;
}

static void report_segment(struct agent_thread *self, const struct site_counters *barrier)
{
    const struct membership *member = &self->ledger.member;
    struct arena_state_interval report = {.from = member->segment.began,
                                          .to = self->shared.position.since,
                                          .cell = member->region->ref,
                                          .team = self->shared.position.instance.team,
                                          .closed_by = barrier->ref};
    ring_write(&agent.arena, &self->shared.intervals, &report, sizeof report, NULL, 0);
}

void segment_end(struct agent_thread *self, struct site_counters *barrier)
{
    const struct membership *member = &self->ledger.member;
    const struct segment *segment = &member->segment;
    if (!member->team)
        return;
    // The difference is negative if the throttle has taken more out of the region's work than this
    // segment added. The sum over all segments is right all the same.
    barrier->shared.work_before +=
        (int64_t)(member->region->shared.time[STATE_WORK] - segment->earlier_work);
    barrier->shared.nested_before += segment->nested;
    for (struct site_counters *workshare = segment->workshares; workshare;
         workshare = workshare->next_in_segment)
        vote_for_barrier(workshare, barrier);
    if (UNLIKELY(segment->is_observed))
        report_segment(self, barrier);
    segment_begin(self);
}
