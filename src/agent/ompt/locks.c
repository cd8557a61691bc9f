// Critical sections, locks, ordered turns and the runtime's atomics, as OMPT reports them.
#include "agent/ledger/locks.h"

#include "agent/ompt/callbacks.h"

static enum site_kind site_kind_of(int kind)
{
    switch (kind) {
    case OMPT_MUTEX_NEST_LOCK:
    case OMPT_MUTEX_TEST_NEST_LOCK:
        return SITE_NEST_LOCK;
    case OMPT_MUTEX_CRITICAL:
        return SITE_CRITICAL;
    case OMPT_MUTEX_ATOMIC:
        return SITE_ATOMIC;
    case OMPT_MUTEX_ORDERED:
        return SITE_ORDERED;
    default:
        return SITE_LOCK;
    }
}

// libomp now and then loses the first thread's code pointer, when another leaves a critical
// section.
static ALWAYS_INLINE struct site_counters *cell_of_lock(struct agent_thread *self, int kind,
                                                        uint64_t lock, const void *code)
{
    struct site_counters **last = &self->ledger.ompt.last_lock_cell;
    struct site_counters *recent = self->ledger.member.recent;
    if (LIKELY(cell_is_site(recent, site_kind_of(kind), code) && code))
        return *last = recent;
    bool from_hook = (uintptr_t)code - ompt_modules[0].start < ompt_modules[0].size;
    if (LIKELY(ompt_is_program_code(code)) || from_hook || !*last ||
        self->shared.position.awaited_lock != lock ||
        (*last)->scope != scope_of_site(self, site_kind_of(kind)))
        *last = cell_of_site(self, site_kind_of(kind), ompt_site(self, code));
    return *last;
}

// A test that fails sends nothing more, and never waits.
void on_mutex_acquire(int kind, unsigned hint IGNORED, unsigned implementation IGNORED,
                      uint64_t lock, const void *code)
{
    struct agent_thread *self = thread_self();
    if (!self || kind == OMPT_MUTEX_TEST_LOCK || kind == OMPT_MUTEX_TEST_NEST_LOCK ||
        self->ledger.ompt.testing_lock)
        return;
    struct thread_ledger *ledger = &self->ledger;
    // The last one was a test after all, so the time since then was the program's own.
    if (UNLIKELY(ledger->acquiring.cell) && ledger->acquiring.before_cell &&
        ledger->cell == ledger->acquiring.cell)
        ledger_relabel(self, throttled_before(ledger->acquiring));
    struct site_counters *cell = cell_of_lock(self, kind, lock, code);
    if (UNLIKELY(kind == OMPT_MUTEX_ATOMIC)) {
        cell->shared.count++;
        throttled_keep(&ledger->atomic, throttled_begin(self, cell, STATE_ATOMIC));
    } else {
        enum lock_hint lock_hint = kind == OMPT_MUTEX_ORDERED ? LOCK_TAKEN : LOCK_UNSEEN;
        throttled_keep(&ledger->acquiring, lock_wait_begin(self, cell, lock, lock_hint));
    }
}

void on_mutex_acquired(int kind, uint64_t lock, const void *code)
{
    struct agent_thread *self = thread_self();
    if (!self || kind == OMPT_MUTEX_ATOMIC)
        return;
    struct throttled_call *wait = &self->ledger.acquiring;
    if (LIKELY(wait->cell))
        lock_acquired(self, *wait, lock);
    else
        lock_acquired_at_once(self, cell_of_site(self, site_kind_of(kind), ompt_site(self, code)),
                              lock);
    wait->cell = NULL;
}

void on_mutex_released(int kind, uint64_t lock, const void *code IGNORED)
{
    struct agent_thread *self = thread_self();
    if (!self)
        return;
    if (LIKELY(kind != OMPT_MUTEX_ATOMIC)) {
        if (!lock_release_untimed(self, lock) && !lock_release(self, lock))
            lock_release_elsewhere(self, lock);
    } else if (self->ledger.atomic.cell) {
        throttled_end(self, self->ledger.atomic, STATE_ATOMIC);
        self->ledger.atomic.cell = NULL;
    }
}

// The owner takes a nest lock again, or gives up one of its inner holds.
void on_nest_lock(int endpoint, uint64_t lock, const void *code)
{
    if (endpoint == OMPT_BEGIN)
        on_mutex_acquired(OMPT_MUTEX_NEST_LOCK, lock, code);
    else
        on_mutex_released(OMPT_MUTEX_NEST_LOCK, lock, code);
}
