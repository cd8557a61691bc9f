// Loops and sections whose pieces the runtime hands out. Static loops make no call.
#include "agent/gomp/call.h"
#include "agent/hooks/schedule.h"
#include "agent/ledger/teams.h"
#include "agent/ledger/workshare.h"

enum bounds { BOUNDS_SIGNED, BOUNDS_UNSIGNED, BOUNDS_COUNTS };

static enum schedule decode_schedule(word code)
{
    enum { MONOTONIC_FLAG = 1U << 31 };
    static const enum schedule schedules[] = {SCHEDULE_RUNTIME, SCHEDULE_STATIC, SCHEDULE_DYNAMIC,
                                              SCHEDULE_GUIDED, SCHEDULE_RUNTIME};
    uint32_t index = (uint32_t)code & ~(uint32_t)MONOTONIC_FLAG;
    return index < COUNT_OF(schedules) ? schedules[index] : SCHEDULE_UNKNOWN;
}

// Returns whether the call asks for a first chunk; one that only sets up reductions does not.
static bool describe_loop(struct site_counters *cell, enum bounds bounds, enum schedule schedule,
                          const void *from, const word *arguments)
{
    const word *rest = arguments;
    uint64_t iterations;
    if (bounds == BOUNDS_SIGNED) {
        iterations = gomp_iterations(rest[0], rest[1], rest[2], (intptr_t)rest[2] > 0, true);
        rest += 3;
    } else if (bounds == BOUNDS_UNSIGNED) {
        iterations = gomp_iterations(rest[1], rest[2], rest[3], (uint8_t)rest[0], false);
        rest += 4;
    } else {
        iterations = *(const uint64_t *)rest[1];
        rest += 2;
    }
    bool asks_for_chunk = true;
    if (schedule == SCHEDULE_UNKNOWN) {
        schedule = decode_schedule(*rest++);
        asks_for_chunk = rest[1] != 0;
    }
    workshare_describe(cell, schedule_resolve(schedule, rest[0], from));
    if (asks_for_chunk)
        workshare_add_iterations(cell, iterations);
    return asks_for_chunk;
}

static word start_loop(enum entry_point entry, enum bounds bounds, enum schedule schedule,
                       const void *from, WORDS_10)
{
    struct gomp_call call = gomp_call(entry, from);
    if (!call.self)
        return CALL_WORDS(call.real, 10);
    struct site_counters *cell = cell_of_call(call.self, SITE_LOOP, from);
    workshare_begin(call.self, cell, STATE_SCHEDULING);
    if (bounds == BOUNDS_COUNTS)
        call.self->ledger.member.doacross_depth = (unsigned)w0;
    bool asks_for_chunk = describe_loop(cell, bounds, schedule, from, (word[]){PASS_10});
    word result = CALL_WORDS(call.real, 10);
    cell->shared.chunks += asks_for_chunk && (uint8_t)result;
    ledger_move(call.self, (struct charge_target){cell, STATE_WORK});
    return result;
}

#define START_HOOK(name, bounds, schedule)                                                    \
    HOOK(word, name, WORDS_10)                                                                \
    {                                                                                         \
        return start_loop(ENTRY_##name, BOUNDS_##bounds, SCHEDULE_##schedule, RETURN_ADDRESS, \
                          PASS_10);                                                           \
    }

GOMP_LOOP_START_ENTRIES(START_HOOK)

// A construct that is combined with its region starts with a request for the next piece.
static struct site_counters *begin_combined(struct agent_thread *self, enum site_kind kind,
                                            const void *from)
{
    const struct team *team = self->ledger.member.team;
    struct site_counters *cell =
        cell_of_site(self, kind, team ? team->order.site : site_of_call(self, from));
    workshare_begin(self, cell, STATE_WORK);
    if (team) {
        workshare_describe(cell, team->combined.schedule);
        workshare_add_iterations(cell, team->combined.iterations);
    }
    return cell;
}

__attribute__((noinline)) static word next_piece(enum entry_point entry, enum site_kind kind,
                                                 enum thread_state state, const void *from, WORDS_2)
{
    struct gomp_call call = gomp_call(entry, from);
    if (!call.self)
        return CALL_WORDS(call.real, 2);
    struct site_counters *cell = call.self->ledger.member.workshare;
    if (!cell)
        cell = begin_combined(call.self, kind, from);
    struct throttled_call request = throttled_begin(call.self, cell, state);
    word result = CALL_WORDS(call.real, 2);
    cell->shared.chunks += kind == SITE_LOOP ? (uint8_t)result != 0 : (unsigned)result != 0;
    throttled_end(call.self, request, state);
    return result;
}

// The untimed case stands apart, so that it saves few registers.
static ALWAYS_INLINE word next_chunk(enum entry_point entry, enum thread_state state,
                                     const void *from, WORDS_2)
{
    struct agent_thread *self = agent_thread;
    struct site_counters *cell = self ? self->ledger.member.workshare : NULL;
    any_function *real = gomp_common_function(entry);
    if (!cell || !real || !throttle_begin_untimed(self, &cell->throttle, state))
        return next_piece(entry, SITE_LOOP, state, from, PASS_2);
    word result = CALL_WORDS(real, 2);
    cell->shared.chunks += (uint8_t)result;
    throttle_end_untimed(self, &cell->throttle, (struct charge_target){cell, state});
    return result;
}

#define NEXT_HOOK(name, state)                                                  \
    HOOK(word, name, WORDS_2)                                                   \
    {                                                                           \
        return next_chunk(ENTRY_##name, STATE_##state, RETURN_ADDRESS, PASS_2); \
    }

GOMP_LOOP_NEXT_ENTRIES(NEXT_HOOK)

static word start_sections(enum entry_point entry, const void *from, WORDS_6)
{
    struct gomp_call call = gomp_call(entry, from);
    if (!call.self)
        return CALL_WORDS(call.real, 6);
    struct site_counters *cell = cell_of_call(call.self, SITE_SECTIONS, from);
    workshare_begin(call.self, cell, STATE_SCHEDULING);
    workshare_add_iterations(cell, (unsigned)w0);
    word section = CALL_WORDS(call.real, 6);
    cell->shared.chunks += (unsigned)section != 0;
    ledger_move(call.self, (struct charge_target){cell, STATE_WORK});
    return section;
}

HOOK(word, GOMP_sections_start, WORDS_6)
{
    return start_sections(ENTRY_GOMP_sections_start, RETURN_ADDRESS, PASS_6);
}

HOOK(word, GOMP_sections2_start, WORDS_6)
{
    return start_sections(ENTRY_GOMP_sections2_start, RETURN_ADDRESS, PASS_6);
}

HOOK(word, GOMP_sections_next, WORDS_2)
{
    return next_piece(ENTRY_GOMP_sections_next, SITE_SECTIONS, STATE_SCHEDULING, RETURN_ADDRESS,
                      PASS_2);
}

static void end_without_barrier(enum entry_point entry, const void *from)
{
    struct gomp_call call = gomp_call(entry, from);
    call.real();
    if (call.self)
        ledger_move(call.self, workshare_leave(call.self));
}

HOOK(void, GOMP_loop_end_nowait, void)
{
    end_without_barrier(ENTRY_GOMP_loop_end_nowait, RETURN_ADDRESS);
}

HOOK(void, GOMP_sections_end_nowait, void)
{
    end_without_barrier(ENTRY_GOMP_sections_end_nowait, RETURN_ADDRESS);
}
