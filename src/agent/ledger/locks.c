#include "agent/ledger/locks.h"

static void lock_forget(struct agent_thread *self, unsigned at)
{
    struct arena_position *position = &self->shared.position;
    position->held_count--;
    for (; at < position->held_count; at++) {
        position->held[at] = position->held[at + 1];
        self->ledger.holders[at] = self->ledger.holders[at + 1];
    }
}

void lock_drop_oldest(struct agent_thread *self)
{
    struct site_counters *cell = self->ledger.holders[0];
    uint64_t since = self->shared.position.held[0].since;
    cell->shared.held += since ? agent_now() - since : 0;
    cell->shared.untimed++;
    lock_forget(self, 0);
}

bool lock_take_untimed(struct agent_thread *self, enum site_kind kind, struct repeated_lock call,
                       uint64_t lock)
{
    struct arena_position *position = &self->shared.position;
    struct site_counters *cell = cells_peek_site(self, kind, call.from);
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

static int find_hold(const struct arena_position *position, uint64_t lock, int below)
{
    while (--below >= 0 && position->held[below].lock != lock) {
    }
    return below;
}

struct site_counters *lock_release(struct agent_thread *self, uint64_t lock)
{
    struct arena_position *position = &self->shared.position;
    int at = find_hold(position, lock, position->held_count);
    if (at < 0)
        return NULL;
    struct site_counters *cell = self->ledger.holders[at];
    uint64_t since = position->held[at].since;
    // A nest lock's inner holds lie within its outermost one.
    if (since && find_hold(position, lock, at) < 0 && site_is_lock(cell->shared.kind)) {
        uint64_t held = agent_now() - since;
        // Amid untimed calls, this is a hold that a signal found and began to time.
        if (cell->throttle.skip < cell->throttle.granted)
            throttle_disable_if_long(&cell->throttle, held);
        uint64_t each = throttle_stand_in((struct charge_target){cell, STATE_LOCK}, held);
        cell->shared.held +=
            held + LESSER(cell->untimed_holds * each, cell->throttle.between_calls);
        cell->untimed_holds = 0;
    }
    lock_forget(self, (unsigned)at);
    return cell;
}
