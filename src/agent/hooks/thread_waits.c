// Follows the waits that the program makes through libc: for locks, and for other threads.
//
// A lock has a holder, and is followed wherever a thread works. A condition variable, a semaphore,
// a barrier or a futex has none, and is followed only inside a region. Outside one, the thread may
// just be idle in a pool of the program's own, which holds no team up.
#include "agent/hooks/thread_waits.h"

#include "agent/hooks/hook.h"
#include "agent/ledger/cells.h"
#include "agent/ledger/locks.h"
#include "agent/process/libc.h"
#include "base/arch.h"

#include <errno.h>
#include <linux/futex.h>

// No function here takes more arguments, and the first is always the object.
#define WORDS_4 WORDS_2, word w2, word w3
#define PASS_4 PASS_2, w2, w3

static ALWAYS_INLINE int call_real(enum entry_point entry, WORDS_4)
{
    return (int)CALL_WORDS(real_of(entry, NULL).function, 4);
}

// Never starts the agent, since an allocator may be the caller. A runtime's own waits are part of
// whatever the runtime is doing.
static ALWAYS_INLINE struct agent_thread *thread_to_follow(enum site_kind kind)
{
    struct agent_thread *self = agent_thread;
    if (!self || self->shared.position.state != STATE_WORK || self->shared.position.untimed_state)
        return NULL;
    return site_awaits_thread(kind) && !self->ledger.member.team ? NULL : self;
}

// The hints read the first word of glibc's objects. With another layout they are only wrong hints,
// which cost accuracy and nothing else.
enum { RWLOCK_WRITE_PHASE = 1, RWLOCK_WRITTEN = 2 };

static ALWAYS_INLINE unsigned first_word(word object)
{
    return atomic_load_explicit((const _Atomic unsigned *)object, memory_order_relaxed);
}

#define HINT_MUTEX(object) lock_hint_of((const void *)(object))
#define HINT_READER(object) (first_word(object) & RWLOCK_WRITTEN ? LOCK_TAKEN : LOCK_FREE)
#define HINT_WRITER(object) (first_word(object) > RWLOCK_WRITE_PHASE ? LOCK_TAKEN : LOCK_FREE)
#define HINT_SEMAPHORE(object) (first_word(object) ? LOCK_FREE : LOCK_TAKEN)
#define HINT_WAITS(object) LOCK_TAKEN
#define HINT_NONE(object) LOCK_UNSEEN

static bool is_taken(int result)
{
    return result == 0 || result == EOWNERDEAD;
}

// Semaphores and futexes report their failures in errno.
static void end_wait_for_thread(struct agent_thread *self, struct throttled_call wait)
{
    int saved_errno = errno;
    throttled_end(self, wait, STATE_LOCK);
    wait.cell->shared.count++;
    errno = saved_errno;
}

static ALWAYS_INLINE int follow_wait(struct agent_thread *self, enum entry_point entry,
                                     enum site_kind kind, enum lock_hint hint, const void *from,
                                     WORDS_4)
{
    struct throttled_call wait = lock_wait_begin(self, cell_of_call(self, kind, from), w0, hint);
    int result = call_real(entry, PASS_4);
    if (site_awaits_thread(kind))
        end_wait_for_thread(self, wait);
    else if (is_taken(result))
        lock_acquired(self, wait, w0);
    else
        throttled_end(self, wait, STATE_LOCK);
    return result;
}

#define WAIT_HOOK(name, kind, hint)                                                          \
    HOOK(int, name, WORDS_4)                                                                 \
    {                                                                                        \
        struct agent_thread *self = thread_to_follow(SITE_##kind);                           \
        if (!self)                                                                           \
            return call_real(ENTRY_##name, PASS_4);                                          \
        return follow_wait(self, ENTRY_##name, SITE_##kind, HINT_##hint(w0), RETURN_ADDRESS, \
                           PASS_4);                                                          \
    }

#define TRY_HOOK(name, kind)                                                                    \
    HOOK(int, name, word lock)                                                                  \
    {                                                                                           \
        int result = call_real(ENTRY_##name, lock, 0, 0, 0);                                    \
        struct agent_thread *self = thread_to_follow(SITE_##kind);                              \
        if (self && is_taken(result))                                                           \
            lock_acquired_at_once(self, cell_of_call(self, SITE_##kind, RETURN_ADDRESS), lock); \
        return result;                                                                          \
    }

#define UNLOCK_HOOK(name)                                                                  \
    HOOK(int, name, word lock)                                                             \
    {                                                                                      \
        struct agent_thread *self = agent_thread;                                          \
        if (self && self->shared.position.held_count && !lock_release_untimed(self, lock)) \
            lock_release(self, lock);                                                      \
        return call_real(ENTRY_##name, lock, 0, 0, 0);                                     \
    }

PTHREAD_WAIT_ENTRIES(WAIT_HOOK)
PTHREAD_TRY_ENTRIES(TRY_HOOK)
PTHREAD_UNLOCK_ENTRIES(UNLOCK_HOOK)

// The mutex is not held during the wait.
static int wait_for_condition(enum entry_point entry, const void *from, WORDS_4)
{
    struct agent_thread *self = agent_thread;
    struct site_counters *holder = self ? lock_release(self, w1) : NULL;
    int result = thread_to_follow(SITE_CONDITION)
                     ? follow_wait(self, entry, SITE_CONDITION, LOCK_TAKEN, from, PASS_4)
                     : call_real(entry, PASS_4);
    if (holder)
        lock_hold(self, holder, w1, agent_now());
    return result;
}

// Only the current version is hooked: the oldest takes another kind of condition variable.
#define CONDITION_HOOK(name)                                             \
    VERSIONED_HOOK(int, name, current, ARCH_CONDITION_VERSION, WORDS_4)  \
    {                                                                    \
        return wait_for_condition(ENTRY_##name, RETURN_ADDRESS, PASS_4); \
    }

CONDITION_HOOK(pthread_cond_wait)
CONDITION_HOOK(pthread_cond_timedwait)

HOOK(int, pthread_cond_clockwait, WORDS_4)
{
    return wait_for_condition(ENTRY_pthread_cond_clockwait, RETURN_ADDRESS, PASS_4);
}

bool futex_is_followed(long operation)
{
    int command = (int)operation & FUTEX_CMD_MASK;
    return (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) &&
           thread_to_follow(SITE_FUTEX) && libc_function_if_found(LIBC_syscall);
}

long futex_follow(long number, long futex, long operation, long value, long timeout, long other,
                  long mask)
{
    struct agent_thread *self = agent_thread;
    struct throttled_call wait = lock_wait_begin(
        self, cell_of_call(self, SITE_FUTEX, RETURN_ADDRESS), (word)futex, LOCK_TAKEN);
    long result = REAL(syscall)(number, futex, operation, value, timeout, other, mask);
    end_wait_for_thread(self, wait);
    return result;
}

// The search takes the loader's lock, which must not happen first while the program holds its own.
__attribute__((constructor)) static void find_real_functions(void)
{
    for (enum entry_point entry = 0; entry < ENTRY_COUNT; entry++)
        if (entry_is_in_libc(entry))
            real_of(entry, NULL);
}
