// Critical sections, OpenMP locks, ordered turns and the runtime's atomics.
#include "agent/ledger/locks.h"
#include "agent/gomp/call.h"

typedef int lock_function(void *lock);

// Stands in for the unnamed critical section's lock, which libgomp keeps to itself.
static struct {
    CACHE_ALIGNED _Atomic int taken;
} unnamed_critical;

__attribute__((noinline)) static int acquire_slowly(enum entry_point entry, enum site_kind kind,
                                                    const void *from, void *lock,
                                                    enum lock_hint hint)
{
    struct gomp_call call = gomp_call(entry, from);
    if (!call.self)
        return ((lock_function *)call.real)(lock);
    if (hint == LOCK_FREE &&
        lock_take_untimed(call.self, kind, (struct repeated_lock){from, entry, call.real},
                          (word)lock))
        return ((lock_function *)call.real)(lock);
    struct throttled_call wait =
        lock_wait_begin(call.self, cell_of_call(call.self, kind, from), (word)lock, hint);
    int result = ((lock_function *)call.real)(lock);
    lock_acquired(call.self, wait, (word)lock);
    return result;
}

static ALWAYS_INLINE int acquire(enum entry_point entry, enum site_kind kind, const void *from,
                                 void *lock, enum lock_hint hint)
{
    struct agent_thread *self = agent_thread;
    if (LIKELY(self && hint == LOCK_FREE && lock_take_again(self, entry, from, (word)lock)))
        return ((lock_function *)self->ledger.repeated_lock.take)(lock);
    return acquire_slowly(entry, kind, from, lock, hint);
}

__attribute__((noinline)) static int release_slowly(enum entry_point entry, const void *from,
                                                    void *lock)
{
    struct gomp_call call = gomp_call(entry, from);
    bool timed = call.self && !lock_release_untimed(call.self, (word)lock);
    struct site_counters *cell = timed ? lock_release(call.self, (word)lock) : NULL;
    if (timed && !cell)
        lock_release_elsewhere(call.self, (word)lock);
    if (!cell)
        return ((lock_function *)call.real)(lock);
    // Waking a waiter is a system call, and no part of the holder's work.
    struct charge_target before = ledger_enter(call.self, cell, STATE_OTHER);
    int result = ((lock_function *)call.real)(lock);
    ledger_move(call.self, before);
    return result;
}

static ALWAYS_INLINE int release(enum entry_point entry, const void *from, void *lock)
{
    struct agent_thread *self = agent_thread;
    any_function *real = gomp_common_function(entry);
    if (LIKELY(self && real && lock_release_again(self, (word)lock)))
        return ((lock_function *)real)(lock);
    return release_slowly(entry, from, lock);
}

HOOK(void, GOMP_critical_start, void)
{
    acquire(ENTRY_GOMP_critical_start, SITE_CRITICAL, RETURN_ADDRESS, &unnamed_critical,
            lock_hint_of(&unnamed_critical));
    atomic_store_explicit(&unnamed_critical.taken, 1, memory_order_relaxed);
}

HOOK(void, GOMP_critical_end, void)
{
    atomic_store_explicit(&unnamed_critical.taken, 0, memory_order_relaxed);
    release(ENTRY_GOMP_critical_end, RETURN_ADDRESS, &unnamed_critical);
}

HOOK(void, GOMP_critical_name_start, void *lock)
{
    acquire(ENTRY_GOMP_critical_name_start, SITE_CRITICAL, RETURN_ADDRESS, lock,
            lock_hint_of(lock));
}

HOOK(void, GOMP_critical_name_end, void *lock)
{
    release(ENTRY_GOMP_critical_name_end, RETURN_ADDRESS, lock);
}

// A team has one ordered turn at a time, so the team stands for the lock.
static void *ordered_turn(void)
{
    struct agent_thread *self = thread_self();
    return self ? self->ledger.member.team : NULL;
}

HOOK(void, GOMP_ordered_start, void)
{
    acquire(ENTRY_GOMP_ordered_start, SITE_ORDERED, RETURN_ADDRESS, ordered_turn(), LOCK_TAKEN);
}

HOOK(void, GOMP_ordered_end, void)
{
    release(ENTRY_GOMP_ordered_end, RETURN_ADDRESS, ordered_turn());
}

static ALWAYS_INLINE void start_atomic(enum entry_point entry, enum site_kind kind,
                                       enum thread_state state, const void *from)
{
    struct gomp_call call = gomp_call(entry, from);
    if (call.self) {
        struct site_counters *cell = cell_of_call(call.self, kind, from);
        cell->shared.count++;
        throttled_keep(&call.self->ledger.atomic, throttled_begin(call.self, cell, state));
    }
    call.real();
}

static ALWAYS_INLINE void end_atomic(enum entry_point entry, enum thread_state state,
                                     const void *from)
{
    struct gomp_call call = gomp_call(entry, from);
    call.real();
    if (call.self && call.self->ledger.atomic.cell) {
        throttled_end(call.self, call.self->ledger.atomic, state);
        call.self->ledger.atomic.cell = NULL;
    }
}

#define ATOMIC_HOOKS(name, kind)                                                       \
    HOOK(void, name##_start, void)                                                     \
    {                                                                                  \
        start_atomic(ENTRY_##name##_start, SITE_##kind, STATE_##kind, RETURN_ADDRESS); \
    }                                                                                  \
    HOOK(void, name##_end, void)                                                       \
    {                                                                                  \
        end_atomic(ENTRY_##name##_end, STATE_##kind, RETURN_ADDRESS);                  \
    }

// Before GCC 17, reductions too merge their values between the first pair of calls.
ATOMIC_HOOKS(GOMP_atomic, ATOMIC)
ATOMIC_HOOKS(GOMP_reduction, REDUCTION)

static ALWAYS_INLINE int lock_set(enum entry_point entry, enum site_kind kind, bool indirect,
                                  const void *from, void *lock)
{
    return acquire(entry, kind, from, lock, indirect ? LOCK_UNSEEN : lock_hint_of(lock));
}

static int lock_test(enum entry_point entry, enum site_kind kind, bool indirect, const void *from,
                     void *lock)
{
    (void)indirect;
    struct real real = real_of(entry, from);
    struct agent_thread *self = thread_self();
    if (self && real.by_ompt) {
        // libomp 14 announces a test as if it were going to wait.
        ompt_note_place(self, from, NULL);
        self->ledger.ompt.testing_lock = true;
    }
    int result = ((lock_function *)real.function)(lock);
    if (self && real.by_ompt)
        self->ledger.ompt.testing_lock = false;
    else if (self && result)
        lock_acquired_at_once(self, cell_of_call(self, kind, from), (word)lock);
    return result;
}

static ALWAYS_INLINE int lock_unset(enum entry_point entry, enum site_kind kind, bool indirect,
                                    const void *from, void *lock)
{
    (void)kind, (void)indirect;
    return release(entry, from, lock);
}

// Fortran's nest lock holds a pointer to the real one, so its first word tells nothing.
#define LOCK_HOOK(name, tag, version, entry, operation, kind, fortran)                          \
    VERSIONED_HOOK(int, name, tag, version, void *lock)                                         \
    {                                                                                           \
        return lock_##operation(entry, SITE_##kind, (fortran) && SITE_##kind == SITE_NEST_LOCK, \
                                RETURN_ADDRESS, lock);                                          \
    }
#define LOCK_HOOKS(name, ...)                                        \
    LOCK_HOOK(name, current, "@@OMP_3.0", ENTRY_##name, __VA_ARGS__) \
    LOCK_HOOK(name, old, "@OMP_1.0", ENTRY_old_##name, __VA_ARGS__)

OMP_LOCK_ENTRIES(LOCK_HOOKS)

// Clang's callers ask for libomp's own version of the names.
LOCK_HOOK(omp_test_lock, llvm, "@VERSION", ENTRY_omp_test_lock, test, LOCK, false)
LOCK_HOOK(omp_test_nest_lock, llvm, "@VERSION", ENTRY_omp_test_nest_lock, test, NEST_LOCK, false)
