// Waiting for locks and holding them. `lock` is any number that tells one lock from another.
#pragma once

#include "agent/ledger/pace.h"

// `contended` is a hint that the lock is taken; such a wait is always timed.
static ALWAYS_INLINE struct paced_call lock_wait_begin(struct agent_thread *self, struct cell *cell,
                                                       uint64_t lock, bool contended)
{
    self->shared.position.awaited_lock = lock;
    if (UNLIKELY(contended))
        cell->pace.skip = 0;
    return paced_begin(self, cell, STATE_LOCK);
}

void lock_forget(struct agent_thread *self, unsigned at);

// `since` is 0 for a hold that is not timed.
static ALWAYS_INLINE void lock_hold(struct agent_thread *self, struct cell *cell, uint64_t lock,
                                    uint64_t since)
{
    struct arena_position *position = &self->shared.position;
    if (UNLIKELY(position->held_count >= MOST_HELD_LOCKS))
        lock_forget(self, 0);
    unsigned at = position->held_count;
    position->held[at].lock = lock;
    position->held[at].since = since;
    position->held[at].cell = cell->ref;
    self->ledger.holders[at] = cell;
    position->held_count = at + 1;
}

static ALWAYS_INLINE void lock_acquired(struct agent_thread *self, struct paced_call wait,
                                        uint64_t lock)
{
    uint32_t untimed = paced_end(self, wait, STATE_LOCK);
    wait.cell->shared.count++;
    if (wait.before_cell)
        wait.cell->untimed_holds += untimed;
    lock_hold(self, wait.cell, lock, wait.before_cell ? self->shared.position.since : 0);
}

// For a test that succeeded.
static ALWAYS_INLINE void lock_acquired_at_once(struct agent_thread *self, struct cell *cell,
                                                uint64_t lock)
{
    lock_acquired(self, lock_wait_begin(self, cell, lock, false), lock);
}

// Ends the hold. Returns the cell that took the lock, or NULL if this thread has no record of it.
struct cell *lock_release_slowly(struct agent_thread *self, uint64_t lock);

// As above, but NULL also for a hold that was not timed.
static ALWAYS_INLINE struct cell *lock_release(struct agent_thread *self, uint64_t lock)
{
    struct arena_position *position = &self->shared.position;
    unsigned top = position->held_count - 1U;
    if (top < MOST_HELD_LOCKS && position->held[top].lock == lock && !position->held[top].since) {
        position->held_count = top;
        return NULL;
    }
    return lock_release_slowly(self, lock);
}
