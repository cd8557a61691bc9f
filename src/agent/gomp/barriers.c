// Calls that hold a team's barrier, and brief calls that only need timing.
#include "agent/gomp/call.h"
#include "agent/ledger/workshare.h"

static struct site_counters *barrier_cell(struct agent_thread *self, enum site_kind kind,
                                          const void *from)
{
    if ((kind == SITE_LOOP || kind == SITE_SECTIONS) && self->ledger.member.workshare)
        return self->ledger.member.workshare;
    struct site_counters *cell = cell_of_call(self, kind, from);
    cell->shared.count++;
    return cell;
}

static ALWAYS_INLINE word wait_at_barrier(enum entry_point entry, enum site_kind kind,
                                          const void *from, WORDS_2)
{
    struct gomp_call call = gomp_call(entry, from);
    if (!call.self)
        return CALL_WORDS(call.real, 2);
    struct throttled_call wait = barrier_begin(call.self, barrier_cell(call.self, kind, from));
    word result = CALL_WORDS(call.real, 2);
    // The thread that is to run a single with copyprivate meets the barrier when it has done so.
    if (entry == ENTRY_GOMP_single_copy_start && !result)
        ledger_move(call.self, throttled_before(wait));
    else
        barrier_end(call.self, wait);
    return result;
}

#define BARRIER_HOOK(name, kind)                                                   \
    TAIL_HOOK(word, name, WORDS_2)                                                 \
    {                                                                              \
        return wait_at_barrier(ENTRY_##name, SITE_##kind, RETURN_ADDRESS, PASS_2); \
    }

GOMP_BARRIER_ENTRIES(BARRIER_HOOK)

static word time_call(enum entry_point entry, enum site_kind kind, enum thread_state state,
                      const void *from, WORDS_6)
{
    struct gomp_call call = gomp_call(entry, from);
    // This call also marks a `scope` that has no reductions.
    if (!call.self || (entry == ENTRY_GOMP_scope_start_with_end && !w0))
        return CALL_WORDS(call.real, 6);
    struct throttled_call timed =
        throttled_begin(call.self, cell_of_call(call.self, kind, from), state);
    timed.cell->shared.count++;
    word result = CALL_WORDS(call.real, 6);
    throttled_end(call.self, timed, state);
    return result;
}

#define PLAIN_HOOK(name, kind, state)                                                       \
    HOOK(word, name, WORDS_6)                                                               \
    {                                                                                       \
        return time_call(ENTRY_##name, SITE_##kind, STATE_##state, RETURN_ADDRESS, PASS_6); \
    }

GOMP_PLAIN_ENTRIES(PLAIN_HOOK)
