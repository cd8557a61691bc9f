// Loops, sections and the barriers inside a region.
#pragma once

#include "agent/ledger/segments.h"
#include "agent/ledger/span.h"
#include "agent/ledger/throttle.h"

// From the last transition on, the thread's time is booked to the loop or sections.
static ALWAYS_INLINE void workshare_adopt(struct agent_thread *self, struct site_counters *cell)
{
    struct membership *member = &self->ledger.member;
    if (!member->workshare)
        member->before_workshare = self->ledger.cell;
    member->workshare = member->last_workshare = cell;
    cell->shared.count++;
    segment_add_workshare(self, cell);
    ledger_relabel(self, (struct charge_target){cell, self->shared.position.state});
}

static ALWAYS_INLINE void workshare_begin(struct agent_thread *self, struct site_counters *cell,
                                          enum thread_state state)
{
    ledger_enter(self, self->ledger.cell, state);
    workshare_adopt(self, cell);
}

static ALWAYS_INLINE void workshare_describe(struct site_counters *cell,
                                             struct loop_schedule schedule)
{
    cell->shared.schedule = schedule.kind;
    cell->shared.chunk_size = schedule.chunk_size;
    cell->shared.runtime_schedule = schedule.at_run_time;
}

// Every member is told the whole count, so only one books it.
static ALWAYS_INLINE void workshare_add_iterations(struct site_counters *cell, uint64_t iterations)
{
    if (cell->shared.position == 0)
        cell->shared.iterations += iterations;
}

// The place to which a thread returns from its loop or sections.
static ALWAYS_INLINE struct charge_target workshare_leave(struct agent_thread *self)
{
    struct membership *member = &self->ledger.member;
    if (!member->workshare)
        return ledger_target(self);
    member->workshare = NULL;
    return (struct charge_target){member->before_workshare, STATE_WORK};
}

// A cancelled loop ends here too. Only a barrier that closes nothing can go untimed.
static ALWAYS_INLINE struct throttled_call barrier_begin(struct agent_thread *self,
                                                         struct site_counters *cell)
{
    struct membership *member = &self->ledger.member;
    if (cell->shared.kind == SITE_BARRIER && !member->workshare && !member->span_task) {
        struct throttled_call wait = throttled_begin(self, cell, STATE_IMBALANCE);
        if (wait.before_cell)
            segment_end(self, cell);
        return wait;
    }
    struct charge_target after = workshare_leave(self);
    ledger_move(self, (struct charge_target){cell, STATE_IMBALANCE});
    segment_end(self, cell);
    if (UNLIKELY(member->span_task))
        span_barrier_arrive(self);
    return (struct throttled_call){NULL, after.cell, after.state};
}

static ALWAYS_INLINE void barrier_end(struct agent_thread *self, struct throttled_call wait)
{
    if (wait.cell) {
        throttled_end(self, wait, STATE_IMBALANCE);
        return;
    }
    if (UNLIKELY(self->ledger.member.span_task))
        span_barrier_leave(self);
    ledger_move(self, throttled_before(wait));
}
