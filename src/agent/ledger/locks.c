#include "agent/ledger/locks.h"

// Takes the place of the lock in a record whose hold another thread has ended.
static const uint64_t RELEASED_ELSEWHERE = UINT64_MAX;

// Another thread may add to the same cell, in lock_release_elsewhere.
static void add_held(struct arena_site_counters *cell, uint64_t ticks)
{
    __atomic_fetch_add(&cell->held, ticks, __ATOMIC_RELAXED);
}

static void lock_forget(struct agent_thread *self, unsigned at)
{
    struct arena_position *position = &self->shared.position;
    position->held_count--;
    for (; at < position->held_count; at++) {
        position->held[at] = position->held[at + 1];
        self->ledger.holders[at] = self->ledger.holders[at + 1];
    }
}

static void forget_released(struct agent_thread *self)
{
    for (unsigned at = self->shared.position.held_count; at-- > 0;) {
        if (self->shared.position.held[at].lock == RELEASED_ELSEWHERE) {
            self->ledger.repeated_lock.from = NULL;
            lock_forget(self, at);
        }
    }
}

void lock_make_room(struct agent_thread *self)
{
    forget_released(self);
    if (self->shared.position.held_count < MOST_HELD_LOCKS)
        return;
    struct site_counters *cell = self->ledger.holders[0];
    uint64_t since = self->shared.position.held[0].since;
    add_held(&cell->shared, since ? agent_now() - since : 0);
    cell->shared.untimed++;
    lock_forget(self, 0);
}

static int find_hold(const struct arena_position *position, uint64_t lock, int below)
{
    while (--below >= 0 && position->held[below].lock != lock) {
    }
    return below;
}

// A timed hold stands in for the untimed ones before it, which cannot have outlasted their run.
static void book_hold(struct site_counters *cell, uint64_t since)
{
    uint64_t now = agent_now(), held = now - since, estimate = 0;
    held -= LESSER(held, ledger_scale.cost_in_work);
    if (throttle_is_long(held))
        throttle_note_long_call(&cell->throttle, held, now);
    else
        estimate = LESSER(cell->untimed_holds * held,
                          (uint64_t)GREATER(cell->throttle.outside_run - (int64_t)held, 0));
    add_held(&cell->shared, held + estimate);
    cell->untimed_holds = 0;
}

struct site_counters *lock_release(struct agent_thread *self, uint64_t lock)
{
    struct arena_position *position = &self->shared.position;
    forget_released(self);
    int at = find_hold(position, lock, position->held_count);
    if (at < 0)
        return NULL;
    struct site_counters *cell = self->ledger.holders[at];
    uint64_t since = position->held[at].since;
    // A nest lock's inner holds lie within its outermost one.
    if (since && find_hold(position, lock, at) < 0 && site_is_lock(cell->shared.kind))
        book_hold(cell, since);
    lock_forget(self, (unsigned)at);
    return cell;
}

// OMPT announces a release after the fact, when the next owner may have a record already. The
// record that is wanted is therefore the oldest.
static struct arena_position *find_holder(const struct agent_thread *self, uint64_t lock, int *ret)
{
    struct arena_position *holder = NULL;
    struct arena_thread *thread = agent_record(agent.process->threads);
    for (; thread; thread = agent_record(thread->next)) {
        if (thread == &self->shared || thread->use != THREAD_LIVE)
            continue;
        struct arena_position *position = &thread->position;
        int at = find_hold(position, lock, position->held_count);
        if (at >= 0 && (!holder || position->held[at].since < holder->held[*ret].since)) {
            holder = position;
            *ret = at;
        }
    }
    return holder;
}

void lock_release_elsewhere(const struct agent_thread *self, uint64_t lock)
{
    int at = 0;
    struct arena_position *holder;
    while ((holder = find_holder(self, lock, &at))) {
        struct arena_site_counters *cell = agent_record(holder->held[at].cell);
        uint64_t since = holder->held[at].since, expected = lock;
        // This fails if the holder has just moved its records.
        if (!__atomic_compare_exchange_n(&holder->held[at].lock, &expected, RELEASED_ELSEWHERE,
                                         false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
            continue;
        holder->held[at].since = 0;
        uint64_t now = agent_now();
        if (since && cell && find_hold(holder, lock, at) < 0)
            add_held(cell, now - LESSER(now, since));
        return;
    }
}

void locks_on_signal(struct agent_thread *self, uint64_t now)
{
    struct arena_position *position = &self->shared.position;
    self->ledger.repeated_lock.from = NULL;
    for (int at = 0; at < LESSER(position->held_count, MOST_HELD_LOCKS); at++)
        if (!position->held[at].since && position->held[at].lock != RELEASED_ELSEWHERE)
            position->held[at].since = now;
}
