// Waiting for locks and holding them. `lock` is any number that tells one lock from another.
//
// A wait is a throttled call at the site that takes the lock. A hold is a record in the thread's
// `position.held`, from which samples find the holder that others wait for; its time is added to
// the same site. A hold is timed if its wait was, or from the first signal that finds it.
//
// Only the thread itself adds and removes its records. An OpenMP lock belongs to a task, though,
// and an untied task may go on in another thread. That thread then marks the record as released.
#pragma once

#include "agent/ledger/cells.h"
#include "agent/ledger/throttle.h"

// What a look at the lock has shown. A wait for one that is taken is always timed.
enum lock_hint { LOCK_UNSEEN, LOCK_FREE, LOCK_TAKEN };

static ALWAYS_INLINE struct throttled_call lock_wait_begin(struct agent_thread *self,
                                                           struct site_counters *cell,
                                                           uint64_t lock, enum lock_hint hint)
{
    self->shared.position.awaited_lock = lock;
    self->ledger.longest_free_lock =
        hint == LOCK_TAKEN ? 0 : ledger_scale.drained_call + ledger_scale.microsecond / 4;
    cell->throttle.sees_contention = hint != LOCK_UNSEEN;
    if (UNLIKELY(hint == LOCK_TAKEN))
        throttle_interrupt(&cell->throttle);
    return throttled_begin(self, cell, STATE_LOCK);
}

// For the locks of libgomp and glibc, which begin with a word that is zero while they are free.
// With another runtime's this is only a wrong hint.
static ALWAYS_INLINE enum lock_hint lock_hint_of(const void *lock)
{
    return atomic_load_explicit((const _Atomic int *)lock, memory_order_relaxed) ? LOCK_TAKEN
                                                                                 : LOCK_FREE;
}

// Makes room for one more hold. If none has been released elsewhere, the oldest is booked so far,
// and so becomes an estimate.
void lock_make_room(struct agent_thread *self);

// `since` is 0 for a hold that is not timed.
static ALWAYS_INLINE void lock_hold(struct agent_thread *self, struct site_counters *cell,
                                    uint64_t lock, uint64_t since)
{
    struct arena_position *position = &self->shared.position;
    if (UNLIKELY(position->held_count >= MOST_HELD_LOCKS))
        lock_make_room(self);
    unsigned at = position->held_count;
    self->ledger.repeated_lock.from = NULL;
    position->held[at].lock = lock;
    position->held[at].since = since;
    position->held[at].cell = cell->ref;
    self->ledger.holders[at] = cell;
    position->held_count = at + 1;
}

static ALWAYS_INLINE void lock_acquired(struct agent_thread *self, struct throttled_call wait,
                                        uint64_t lock)
{
    uint32_t untimed = throttled_end(self, wait, STATE_LOCK);
    wait.cell->shared.count++;
    if (wait.before_cell)
        wait.cell->untimed_holds += untimed;
    lock_hold(self, wait.cell, lock, wait.before_cell ? self->shared.position.since : 0);
}

// Books a lock that looks free before `call` takes it, if its site's next call is to go untimed.
static ALWAYS_INLINE bool lock_take_untimed(struct agent_thread *self, enum site_kind kind,
                                            struct repeated_lock call, uint64_t lock)
{
    struct arena_position *position = &self->shared.position;
    struct site_counters *cell = cells_peek_site(self, kind, (struct site){.address = call.from});
    if (!cell || cell->throttle.skip == 0 || position->held_count >= MOST_HELD_LOCKS)
        return false;
    cell->throttle.skip--;
    cell->shared.count++;
    lock_hold(self, cell, lock, 0);
    self->ledger.repeated_lock = call;
    atomic_signal_fence(memory_order_seq_cst);
    // A sample may just have begun to time the hold.
    if (position->held_count > 1 || position->held[0].since)
        self->ledger.repeated_lock.from = NULL;
    return true;
}

// The same for the repeated lock.
static ALWAYS_INLINE bool lock_take_again(struct agent_thread *self, int entry, const void *from,
                                          uint64_t lock)
{
    struct arena_position *position = &self->shared.position;
    struct site_counters *cell = self->ledger.holders[0];
    if (UNLIKELY(self->ledger.repeated_lock.from != from ||
                 self->ledger.repeated_lock.entry != entry || position->held_count ||
                 !cell_is_current(cell) || cell->throttle.skip == 0))
        return false;
    cell->throttle.skip--;
    cell->shared.count++;
    position->held[0].lock = lock;
    position->held_count = 1;
    return true;
}

// For a test that succeeded.
static ALWAYS_INLINE void lock_acquired_at_once(struct agent_thread *self,
                                                struct site_counters *cell, uint64_t lock)
{
    lock_acquired(self, lock_wait_begin(self, cell, lock, LOCK_FREE), lock);
}

// Ends the hold. Returns the cell that took the lock, or NULL if this thread has no record of it.
struct site_counters *lock_release(struct agent_thread *self, uint64_t lock);

// Ends the hold of an OpenMP lock for which lock_release found no record on this thread.
void lock_release_elsewhere(const struct agent_thread *self, uint64_t lock);

// Begins to time the holds that are untimed, since they may be long. For the signal handler.
void locks_on_signal(struct agent_thread *self, uint64_t now);

// Ends the hold if it is the repeated lock's.
static ALWAYS_INLINE bool lock_release_again(struct agent_thread *self, uint64_t lock)
{
    struct arena_position *position = &self->shared.position;
    if (UNLIKELY(!self->ledger.repeated_lock.from || !position->held_count ||
                 position->held[0].lock != lock))
        return false;
    position->held_count = 0;
    return true;
}

// Ends the hold if it is the latest and was not timed.
static ALWAYS_INLINE bool lock_release_untimed(struct agent_thread *self, uint64_t lock)
{
    struct arena_position *position = &self->shared.position;
    unsigned top = position->held_count - 1U;
    if (top >= MOST_HELD_LOCKS || position->held[top].lock != lock || position->held[top].since)
        return false;
    position->held_count = top;
    return true;
}
