// Follows pthread mutexes that the program's own code takes.
#include "agent/hooks/hook.h"
#include "agent/ledger/cells.h"
#include "agent/ledger/locks.h"
#include "base/arch.h"

#include <errno.h>

typedef int mutex_function(void *mutex);

static int call_real(enum entry_point entry, void *mutex)
{
    return ((mutex_function *)real_of(entry, NULL).function)(mutex);
}

// Never starts the agent, since an allocator may be the caller. A runtime's own mutexes are part
// of whatever the runtime is doing.
static struct agent_thread *working_thread(void)
{
    struct agent_thread *self = agent_thread;
    return self && self->shared.position.state == STATE_WORK && !self->shared.position.untimed_state
               ? self
               : NULL;
}

static bool is_taken(int result)
{
    return result == 0 || result == EOWNERDEAD;
}

HOOK(int, pthread_mutex_lock, void *mutex)
{
    struct agent_thread *self = working_thread();
    if (!self)
        return call_real(ENTRY_pthread_mutex_lock, mutex);
    struct throttled_call wait = lock_wait_begin(
        self, cell_of_call(self, SITE_MUTEX, RETURN_ADDRESS), (word)mutex, lock_hint_of(mutex));
    int result = call_real(ENTRY_pthread_mutex_lock, mutex);
    if (is_taken(result))
        lock_acquired(self, wait, (word)mutex);
    else
        throttled_end(self, wait, STATE_LOCK);
    return result;
}

HOOK(int, pthread_mutex_trylock, void *mutex)
{
    int result = call_real(ENTRY_pthread_mutex_trylock, mutex);
    struct agent_thread *self = working_thread();
    if (self && is_taken(result))
        lock_acquired_at_once(self, cell_of_call(self, SITE_MUTEX, RETURN_ADDRESS), (word)mutex);
    return result;
}

HOOK(int, pthread_mutex_unlock, void *mutex)
{
    struct agent_thread *self = agent_thread;
    if (self && self->shared.position.held_count && !lock_release_untimed(self, (word)mutex))
        lock_release(self, (word)mutex);
    return call_real(ENTRY_pthread_mutex_unlock, mutex);
}

// The mutex is not held during the wait.
static int wait_for_condition(enum entry_point entry, WORDS_6)
{
    struct agent_thread *self = agent_thread;
    struct site_counters *holder = self ? lock_release(self, w1) : NULL;
    int result = (int)CALL_WORDS(real_of(entry, NULL).function, 6);
    if (holder)
        lock_hold(self, holder, w1, agent_now());
    return result;
}

// Only the current version is hooked: the oldest takes another kind of condition variable.
#define CONDITION_HOOK(name)                                            \
    VERSIONED_HOOK(int, name, current, ARCH_CONDITION_VERSION, WORDS_6) \
    {                                                                   \
        return wait_for_condition(ENTRY_##name, PASS_6);                \
    }

CONDITION_HOOK(pthread_cond_wait)
CONDITION_HOOK(pthread_cond_timedwait)

HOOK(int, pthread_cond_clockwait, WORDS_6)
{
    return wait_for_condition(ENTRY_pthread_cond_clockwait, PASS_6);
}

// The search takes the loader's lock, which must not happen first while the program holds its own.
__attribute__((constructor)) static void find_real_functions(void)
{
    for (int entry = ENTRY_pthread_mutex_lock; entry <= ENTRY_pthread_cond_clockwait; entry++)
        real_of(entry, NULL);
}
