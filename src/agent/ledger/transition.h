// Moves a thread from one state to the next, and books the time in between.
//
// A thread is always in one state at one cell, its charge target. A transition reads the clock
// once and adds the interval since the previous transition to that target, so a thread's cells
// always sum to its lifetime up to `position.since`. The agent's own share of each interval is
// booked as `other`. Only the thread itself makes its transitions, and never in a signal handler.
#pragma once

#include "agent/sampling/sampler.h"
#include "agent/thread.h"

// Durations in ticks, fixed when the process's first thread begins.
extern INTERNAL struct ledger_scale {
    uint64_t microsecond;
    uint64_t long_interval; // After one this long, the thread's CPU clock is read.
    // What the agent's code at its two ends adds to an interval; see calibration.h.
    uint64_t cost_in_work, cost_in_call;
    uint64_t drained_call; // The same for a call that stands in for untimed ones.
    bool follows_ticks;    // The kernel's time is found from its ticks; see sampling/kernel_time.c.
} ledger_scale;

static inline struct charge_target ledger_target(const struct agent_thread *self)
{
    return (struct charge_target){self->ledger.cell, self->shared.position.state};
}

// Changes where the time since the last transition will be booked.
static inline void ledger_relabel(struct agent_thread *self, struct charge_target place)
{
    self->ledger.cell = place.cell;
    self->shared.position.cell = place.cell->ref;
    self->shared.position.state = place.state;
}

static inline void ledger_book(struct agent_thread *self, uint64_t until)
{
    struct arena_position *position = &self->shared.position;
    uint64_t ticks = until - position->since;
    uint64_t *time = self->ledger.cell->shared.time;
    position->since = self->ledger.cell->shared.last_used = until;
    bool works = position->state == STATE_WORK;
    uint64_t cost = LESSER(ticks, works ? ledger_scale.cost_in_work : ledger_scale.cost_in_call);
    time[STATE_OTHER] += cost;
    time[position->state] += ticks - cost;
    if (works)
        self->ledger.own_work += ticks - cost;
    else
        self->ledger.not_work += ticks;
}

// An interval that is booked after the fact.
struct late_interval {
    struct charge_target place;
    uint64_t until;
    arena_ref team;
};

// Books intervals that follow one another from the last transition to the present.
// Returns how much of them the thread is known to have been preempted.
uint64_t ledger_book_late(struct agent_thread *self, struct late_interval *intervals, int count);
void ledger_book_noteworthy(struct agent_thread *self, uint64_t until);
void ledger_start_clocks(struct agent_thread *self);
// The same without a system call, from figures that have just been read.
void ledger_start_clocks_from(struct agent_thread *self, const struct arena_usage *usage);

// Whether the time up to `now` holds a snapshot instant or a tick that is followed, or is long
// enough to have left the CPU.
static inline bool ledger_is_noteworthy(const struct agent_thread *self, uint64_t now)
{
    return now > self->ledger.next_snapshot ||
           now - self->shared.position.since >= ledger_scale.long_interval ||
           (UNLIKELY(ledger_scale.follows_ticks) && sampler_expects_tick(self, now));
}

static inline void ledger_move_at(struct agent_thread *self, struct charge_target to, uint64_t now)
{
    if (UNLIKELY(ledger_is_noteworthy(self, now))) {
        ledger_book_noteworthy(self, now);
    } else {
        const struct arena_position *position = &self->shared.position;
        struct brief_intervals *brief = &self->ledger.cell->brief[position->state == STATE_WORK];
        brief->ticks += now - position->since;
        brief->count++;
        ledger_book(self, now);
    }
    self->shared.transitions++;
    ledger_relabel(self, to);
}

static inline void ledger_move(struct agent_thread *self, struct charge_target to)
{
    ledger_move_at(self, to, agent_now());
}

// Returns the place to move back to.
static inline struct charge_target ledger_enter(struct agent_thread *self,
                                                struct site_counters *cell, enum thread_state state)
{
    struct charge_target before = ledger_target(self);
    ledger_move(self, (struct charge_target){cell, state});
    return before;
}
