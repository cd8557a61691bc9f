// LLVM's calls for regions, loops and reductions: OMPT cannot time them or tell their place.
#include "agent/callers/contexts.h"
#include "agent/hooks/schedule.h"
#include "agent/ledger/workshare.h"
#include "agent/ompt/kmpc.h"
#include "base/arch.h"

// The runtime starts its tool inside the first fork, so the note is made in any case.
static any_function *observe_fork(enum entry_point entry, const struct ident *place,
                                  const void *outlined, struct call_frame frame)
{
    struct agent_thread *self = thread_self();
    const void *from = (const void *)frame.return_address;
    struct site site = {.address = outlined ? outlined : from,
                        .label = place ? place->source : NULL,
                        .caller = outlined ? from : NULL,
                        .outlined = outlined != NULL};
    // One fork can pass several hooks, as when `__kmpc_fork_call_if` calls `__kmpc_fork_call`. The
    // first of them has the program's own call.
    bool is_noted =
        self && self->ledger.ompt.forking && (!outlined || outlined == self->ledger.ompt.outlined);
    if (self && !is_noted) {
        site.route = context_find(self, site.address, frame);
        ompt_note_fork(self, site);
    }
    return real_of(entry, site.address).function;
}

// Some of these calls are variadic, so a stub passes them on untouched.
#define FORK_HOOK(name)                                                                 \
    __attribute__((used)) INTERNAL any_function *observe##name(                         \
        const struct ident *place, word count IGNORED, const void *outlined, word from, \
        const uint64_t *registers)                                                      \
    {                                                                                   \
        struct call_frame frame = {from, registers[ARCH_SP], registers[ARCH_FP]};       \
        return observe_fork(ENTRY_##name, place, outlined, frame);                      \
    }                                                                                   \
    ARCH_OBSERVING_STUB(HOOK_SYMBOL(name), "observe" #name);

KMPC_FORK_ENTRIES(FORK_HOOK)

HOOK(word, __kmpc_serialized_parallel, WORDS_2)
{
    return CALL_WORDS(observe_fork(ENTRY___kmpc_serialized_parallel, (const struct ident *)w0, NULL,
                                   CALLING_FRAME),
                      2);
}

// The runtime then sees the program's own return address.
#define PLACE_HOOK(name)                                                                      \
    __attribute__((used))                                                                     \
    INTERNAL any_function *observe##name(word place, word second IGNORED, word third IGNORED, \
                                         const void *from, const uint64_t *registers)         \
    {                                                                                         \
        struct kmpc_call call = kmpc_call(ENTRY_##name, place, from);                         \
        if (call.self)                                                                        \
            tail_calls_note(call.self, from, registers);                                      \
        return call.real;                                                                     \
    }                                                                                         \
    ARCH_OBSERVING_STUB(HOOK_SYMBOL(name), "observe" #name);

KMPC_PLACE_ENTRIES(PLACE_HOOK)

enum { KMP_STATIC_UNCHUNKED = 34, KMP_ORDERED_FIRST = 65, KMP_ORDERED_OFFSET = 32 };

static unsigned plain_schedule_code(word code)
{
    unsigned plain = code & UINT8_MAX;
    return plain >= KMP_ORDERED_FIRST ? plain - KMP_ORDERED_OFFSET : plain;
}

static enum schedule decode_schedule(word code)
{
    static const uint8_t schedules[] = {
        [33] = SCHEDULE_STATIC, [34] = SCHEDULE_STATIC,  [35] = SCHEDULE_DYNAMIC,
        [36] = SCHEDULE_GUIDED, [37] = SCHEDULE_RUNTIME, [38] = SCHEDULE_AUTO,
        [45] = SCHEDULE_STATIC, [46] = SCHEDULE_GUIDED,  [47] = SCHEDULE_RUNTIME,
    };
    unsigned plain = plain_schedule_code(code);
    return plain < COUNT_OF(schedules) ? schedules[plain] : SCHEDULE_UNKNOWN;
}

static struct loop_schedule schedule_of_call(word code, int64_t chunk, const void *from)
{
    enum schedule schedule = decode_schedule(code);
    bool is_chunked = chunk > 0 && plain_schedule_code(code) != KMP_STATIC_UNCHUNKED;
    return schedule_resolve(schedule, is_chunked ? (uint64_t)chunk : 0, from);
}

// flang does not say which construct it divides. libomp then prints a warning if a tool listens,
// which a plain run does not, so it is given a place that says so.
static word place_with_construct(word given, word code)
{
    enum { IS_LOOP = 0x200, IS_SECTIONS = 0x400, IS_DISTRIBUTE = 0x800 };
    enum { KMP_DISTRIBUTE_FIRST = 91 };
    static const char nowhere[] = ";unknown;unknown;0;0;;";
    static const struct ident loop = {.flags = IS_LOOP, .source = nowhere},
                              distribute = {.flags = IS_DISTRIBUTE, .source = nowhere};
    const struct ident *place = (const struct ident *)given;
    if (LIKELY(!place || place->flags & (IS_LOOP | IS_SECTIONS | IS_DISTRIBUTE)))
        return given;
    return (word)((code & UINT8_MAX) >= KMP_DISTRIBUTE_FIRST ? &distribute : &loop);
}

static word divide_statically(enum entry_point entry, const void *from, int64_t chunk, WORDS_10)
{
    struct kmpc_call call = kmpc_call(entry, w0, from);
    struct agent_thread *self = call.self;
    if (!self)
        return CALL_WORDS(call.real, 10);
    self->ledger.ompt.schedule = schedule_of_call(w2, chunk, from);
    w0 = place_with_construct(w0, w2);
    ledger_enter(self, self->ledger.cell, STATE_SCHEDULING);
    word result = CALL_WORDS(call.real, 10);
    ledger_enter(self, self->ledger.cell, STATE_WORK);
    return result;
}

#define STATIC_INIT_HOOK(name, type)                                               \
    HOOK(word, name, WORDS_10)                                                     \
    {                                                                              \
        return divide_statically(ENTRY_##name, RETURN_ADDRESS, (type)w8, PASS_10); \
    }

KMPC_STATIC_INIT_ENTRIES(STATIC_INIT_HOOK)

static word begin_dispatch(enum entry_point entry, const void *from, int64_t chunk, WORDS_10)
{
    struct kmpc_call call = kmpc_call(entry, w0, from);
    struct agent_thread *self = call.self;
    if (!self)
        return CALL_WORDS(call.real, 10);
    struct site_counters *cell = cell_of_site(self, SITE_LOOP, ompt_site(self, NULL));
    workshare_begin(self, cell, STATE_SCHEDULING);
    workshare_describe(cell, schedule_of_call(w2, chunk, from));
    self->ledger.ompt.dispatching = true;
    word result = CALL_WORDS(call.real, 10);
    self->ledger.ompt.dispatching = false;
    ledger_move(self, (struct charge_target){cell, STATE_WORK});
    return result;
}

#define DISPATCH_INIT_HOOK(name, type)                                          \
    HOOK(word, name, WORDS_10)                                                  \
    {                                                                           \
        return begin_dispatch(ENTRY_##name, RETURN_ADDRESS, (type)w6, PASS_10); \
    }

KMPC_DISPATCH_INIT_ENTRIES(DISPATCH_INIT_HOOK)

static ALWAYS_INLINE word dispatch_next(enum entry_point entry, const void *from, WORDS_6)
{
    any_function *real = real_of(entry, from).function;
    struct agent_thread *self = agent_thread;
    struct site_counters *cell = self ? self->ledger.member.workshare : NULL;
    if (!cell)
        return CALL_WORDS(real, 6);
    struct throttled_call request = throttled_begin(self, cell, STATE_SCHEDULING);
    self->ledger.ompt.dispatching = true;
    word result = CALL_WORDS(real, 6);
    self->ledger.ompt.dispatching = false;
    throttled_end(self, request, STATE_SCHEDULING);
    if ((int)result)
        cell->shared.chunks++;
    else
        ledger_move(self, workshare_leave(self));
    return result;
}

#define DISPATCH_NEXT_HOOK(name, type)                              \
    HOOK(word, name, WORDS_6)                                       \
    {                                                               \
        return dispatch_next(ENTRY_##name, RETURN_ADDRESS, PASS_6); \
    }

KMPC_DISPATCH_NEXT_ENTRIES(DISPATCH_NEXT_HOOK)

// A doacross wait is a site of its own. An iteration that skipped its ordered block waits for its
// turn when it ends, which is the loop's doing.
static word wait_for_turn(enum entry_point entry, const void *from, WORDS_6)
{
    struct kmpc_call call = kmpc_call(entry, w0, from);
    struct agent_thread *self = call.self;
    if (!self)
        return CALL_WORDS(call.real, 6);
    bool doacross = entry == ENTRY___kmpc_doacross_wait;
    struct site_counters *cell =
        doacross ? cell_of_site(self, SITE_ORDERED, ompt_site(self, NULL)) : self->ledger.cell;
    cell->shared.count += doacross;
    self->shared.position.awaited_lock = 0;
    struct charge_target before = ledger_enter(self, cell, STATE_LOCK);
    word result = CALL_WORDS(call.real, 6);
    ledger_move(self, before);
    return result;
}

#define TURN_HOOK(name, ...)                                        \
    HOOK(word, name, WORDS_6)                                       \
    {                                                               \
        return wait_for_turn(ENTRY_##name, RETURN_ADDRESS, PASS_6); \
    }

KMPC_TURN_ENTRIES(TURN_HOOK)

static word reduce(enum entry_point entry, const void *from, WORDS_10)
{
    struct kmpc_call call = kmpc_call(entry, w0, from);
    struct agent_thread *self = call.self;
    if (!self)
        return CALL_WORDS(call.real, 10);
    struct site_counters *cell = cell_of_site(self, SITE_REDUCTION, ompt_site(self, NULL));
    cell->shared.count += entry == ENTRY___kmpc_reduce || entry == ENTRY___kmpc_reduce_nowait;
    struct charge_target after = workshare_leave(self);
    ledger_move(self, (struct charge_target){cell, STATE_REDUCTION});
    self->ledger.ompt.reducing = true;
    word result = CALL_WORDS(call.real, 10);
    self->ledger.ompt.reducing = false;
    ledger_move(self, after);
    return result;
}

#define REDUCE_HOOK(name)                                     \
    HOOK(word, name, WORDS_10)                                \
    {                                                         \
        return reduce(ENTRY_##name, RETURN_ADDRESS, PASS_10); \
    }

KMPC_REDUCE_ENTRIES(REDUCE_HOOK)
