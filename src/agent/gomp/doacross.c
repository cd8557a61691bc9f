// Waits in doacross loops. The call is variadic, with one word for each loop of the nest.
#include "agent/gomp/call.h"
#include "agent/ledger/locks.h"
#include "base/arch.h"

// A deeper nest's calls go straight to the runtime, and its waits count as work.
enum { MOST_TIMED_DEPTH = 14 };

static void wait_timed(enum entry_point entry, const void *from, WORDS_14)
{
    struct agent_thread *self = agent_thread;
    struct site_counters *cell = cell_of_call(self, SITE_ORDERED, from);
    cell->shared.count++;
    struct throttled_call wait = lock_wait_begin(self, cell, 0, LOCK_UNSEEN);
    ((void (*)(word, ...))real_of(entry, from).function)(PASS_14);
    throttled_end(self, wait, STATE_LOCK);
}

static any_function *choose_wait(enum entry_point entry, const void *from, any_function *timed)
{
    struct gomp_call call = gomp_call(entry, from);
    unsigned depth = call.self ? call.self->ledger.member.doacross_depth : 0;
    return depth > 0 && depth <= MOST_TIMED_DEPTH ? timed : call.real;
}

#define DOACROSS_HOOK(name)                                                                      \
    static void timed_##name(WORDS_14)                                                           \
    {                                                                                            \
        wait_timed(ENTRY_##name, RETURN_ADDRESS, PASS_14);                                       \
    }                                                                                            \
    __attribute__((used))                                                                        \
    INTERNAL any_function *observe_##name(word first, word second, word third, const void *from) \
    {                                                                                            \
        (void)first, (void)second, (void)third;                                                  \
        return choose_wait(ENTRY_##name, from, (any_function *)timed_##name);                    \
    }                                                                                            \
    ARCH_OBSERVING_STUB(HOOK_SYMBOL(name), "observe_" #name);

DOACROSS_HOOK(GOMP_doacross_wait)
DOACROSS_HOOK(GOMP_doacross_ull_wait)
