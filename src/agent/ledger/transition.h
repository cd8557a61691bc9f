// Moves a thread from one state to the next, and books the time in between.
#pragma once

#include "agent/thread.h"

// Durations in ticks, fixed when the process's first thread begins.
extern INTERNAL struct ledger_scale {
    uint64_t microsecond;
    uint64_t long_interval; // After one this long, the thread's CPU clock is read.
    uint64_t clock_read;
    uint64_t hook_residue; // What the hooks at its two ends add to an interval of work.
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
    position->since = until;
    if (position->state != STATE_WORK) {
        time[position->state] += ticks;
        self->ledger.not_work += ticks;
        return;
    }
    uint64_t residue = LESSER(ticks, ledger_scale.hook_residue);
    time[STATE_OTHER] += residue;
    time[STATE_WORK] += ticks - residue;
    self->ledger.own_work += ticks - residue;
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

// Whether the time up to `now` holds a snapshot instant, or is long enough to have left the CPU.
static inline bool ledger_is_noteworthy(const struct agent_thread *self, uint64_t now)
{
    return now > self->ledger.next_snapshot ||
           now - self->shared.position.since >= ledger_scale.long_interval;
}

static inline void ledger_move_at(struct agent_thread *self, struct charge_target to, uint64_t now)
{
    if (UNLIKELY(ledger_is_noteworthy(self, now)))
        ledger_book_noteworthy(self, now);
    else
        ledger_book(self, now);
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
