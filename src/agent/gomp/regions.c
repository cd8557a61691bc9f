// Parallel regions. The body is wrapped, since no call marks its start or the closing barrier.
#include "agent/callers/contexts.h"
#include "agent/gomp/call.h"
#include "agent/hooks/schedule.h"
#include "agent/ledger/teams.h"

#include <string.h>

typedef void body_function(void *data);

struct region_entry {
    enum entry_point entry;
    enum site_kind kind;
    enum schedule schedule;
    bool returns_early; // The caller runs the body itself and then calls GOMP_parallel_end.
};

static unsigned ask_runtime(enum entry_point question, const struct team *team)
{
    return (unsigned)((int (*)(void))real_in_binding(question, team->order.binding))();
}

// The posting and the runtime's record of the team both come from the opener's cache. A worker that
// stays in its team can ask for the second without waiting for the first.
static const struct team *team_of(const struct agent_thread *self, const struct posting *posting)
{
    const struct team *last = self->ledger.member.team;
    return (uintptr_t)posting - (uintptr_t)last < sizeof *last ? last : posting->team;
}

static void join(struct agent_thread *self, const struct posting *posting)
{
    __builtin_prefetch(posting);
    const struct team *team = team_of(self, posting);
    team_join(self, posting, ask_runtime(ENTRY_omp_get_thread_num, team),
              ask_runtime(ENTRY_omp_get_num_threads, team));
}

static void run_body(const struct posting *posting)
{
    struct agent_thread *self = thread_self();
    if (self)
        join(self, posting);
    const struct team *team = posting->team;
    ((body_function *)team->order.site.address)(team->order.data);
    if (self)
        team_arrive(self);
}

static void describe_combined(struct team *team, const struct region_entry *region,
                              const word bounds[static 4])
{
    struct combined_workshare *combined = &team->combined;
    if (region->kind == SITE_SECTIONS)
        *combined = (struct combined_workshare){.iterations = (unsigned)bounds[0]};
    if (region->kind != SITE_LOOP)
        return;
    *combined = (struct combined_workshare){
        .schedule = schedule_resolve(region->schedule, bounds[3], team->order.site.address),
        .iterations =
            gomp_iterations(bounds[0], bounds[1], bounds[2], (intptr_t)bounds[2] > 0, true),
    };
}

static word open_region(const struct region_entry *region, struct call_frame from, WORDS_10)
{
    // The body's address finds the module even if the call was a tail call.
    struct site site = {
        .address = (const void *)w0, .caller = (const void *)from.return_address, .outlined = true};
    struct real real = real_of(region->entry, site.address);
    if (UNLIKELY(real_is_missing(real.function)) && !region->returns_early) {
        ((body_function *)w0)((void *)w1);
        return 1;
    }
    struct agent_thread *self = thread_self();
    if (self)
        site.route = context_find(self, site.address, from);
    if (self && real.by_ompt)
        ompt_note_fork(self, site);
    if (!self || real.by_ompt)
        return CALL_WORDS(real.function, 10);

    struct fork_order order = {.data = (void *)w1, .site = site, .binding = real.binding};
    gomp_note_method();
    struct posting *posting = team_fork(self, &order);
    if (!posting)
        return CALL_WORDS(real.function, 10);
    if (region->kind == SITE_REDUCTION)
        memcpy(&posting->reductions, order.data, sizeof posting->reductions);
    struct team *team = posting->team;
    describe_combined(team, region, (word[]){w3, w4, w5, w6});
    w0 = (word)run_body;
    w1 = (word)posting;
    word result = CALL_WORDS(real.function, 10);
    if (region->returns_early)
        join(self, posting);
    else
        team_close(self, team);
    return result;
}

#define REGION_HOOK(name, kind, schedule, returns_early)                                           \
    HOOK(word, name, WORDS_10)                                                                     \
    {                                                                                              \
        static const struct region_entry region = {ENTRY_##name, SITE_##kind, SCHEDULE_##schedule, \
                                                   returns_early};                                 \
        return open_region(&region, CALLING_FRAME, PASS_10);                                       \
    }

GOMP_REGION_ENTRIES(REGION_HOOK)

HOOK(void, GOMP_parallel_end, void)
{
    struct gomp_call call = gomp_call(ENTRY_GOMP_parallel_end, RETURN_ADDRESS);
    struct team *team = call.self ? call.self->ledger.opened : NULL;
    if (team)
        team_arrive(call.self);
    call.real();
    if (team)
        team_close(call.self, team);
}
