// Threads that queue for a critical section, a lock, or the runtime's lock around reductions.
#include "analysis/advice/advisor.h"
#include "analysis/ledger/calls.h"

#include <string.h>

// A hold this short is an update of a few variables, and is mostly cache misses.
static const double BRIEF_HOLD_S = 1e-6;

static bool is_call(struct query *query, const struct call_place *call,
                    const struct construct *construct)
{
    const int32_t *places = query_places(query);
    return call->site != NO_ID && !call->is_in_library &&
           places[call->site] == places[construct->site];
}

static double gain_of_waits(const struct advisor *advisor, const struct call_place *call)
{
    double gain_s = 0;
    VECTOR_EACH (cost, &advisor->costs.rows) {
        double all_s = cost->region->account.time_s[STATE_LOCK];
        VECTOR_EACH (construct, &cost->region->constructs)
            if (all_s > 0 && is_call(advisor->query, call, construct))
                gain_s += gain_from(cost, cost->lost_s[COST_LOCKS]) *
                          construct->account.time_s[STATE_LOCK] / all_s;
    }
    return gain_s;
}

static const char *remedy_for_brief_holds(struct pool *pool, const struct source_location *place)
{
    return pool_format(
        pool,
        "Let each thread gather its own result, with a `reduction` clause or a private copy that "
        "it merges once. If every use of the data is one simple update, %s needs no lock.",
        directive_in_language(pool, place, "atomic"));
}

static const char *remedy_for(struct pool *pool, const struct call_place *call,
                              const struct source_location *place)
{
    const char *holder = call->holders.count ? call->holders.items[0].function : NULL;
    if (call->kind == SITE_ORDERED)
        return "Move what must be in order to a serial loop before or after this one, and pass "
               "the values by index. A shorter block may not help, since libgomp passes the turn "
               "on only when an iteration ends.";
    if (metric_value(&metric_hold_each, &call->account) < BRIEF_HOLD_S)
        return remedy_for_brief_holds(pool, place);
    if (call->kind == SITE_RWLOCK)
        return "Compute into private variables first, and take the lock for writing only to "
               "update shared data. Code that only reads can take it for reading.";
    const char *lock = call->kind == SITE_CRITICAL ? "the critical section" : "the locked code";
    if (holder && strcmp(holder, call->place.function) != 0)
        return pool_format(pool,
                           "Move the work in %s out of %s, and keep only the update of shared data "
                           "inside.",
                           holder, lock);
    return pool_format(pool,
                       "Compute into private variables first, and keep only the update of shared "
                       "data in %s; or give separate data separate locks.",
                       lock);
}

static const char *describe(struct pool *pool, const struct call_place *call)
{
    const char *text =
        call->time_s > 0 ? pool_format(pool, "Threads waited %s here.", SECONDS_TEXT(call->time_s))
                         : "Threads waited for it elsewhere.";
    double hold_s = metric_value(&metric_hold_each, &call->account);
    if (call->count == 1)
        text =
            pool_format(pool, "%s It was taken once, and held for %s.", text, SECONDS_TEXT(hold_s));
    else if (call->count > 0)
        text = pool_format(pool, "%s It was taken %s times, and held for %s each time.", text,
                           COUNT_TEXT(call->count), SECONDS_TEXT(hold_s));
    if (call->holders.count)
        text = pool_format(pool, "%s For %s of the waiting it caused, the holder was in %s.", text,
                           SHARE_TEXT(call->holders.items[0].blame_s / call->blame_s),
                           call->holders.items[0].function);
    return text;
}

// The part of a place's waiting for which samples can find a holder.
static double queued_s(const struct call_place *call)
{
    return call->site == NO_ID || site_awaits_thread(call->kind) ? 0 : call->time_s;
}

// Waiters may queue at one place for a lock that is held at another. The holder is the cause, so
// waits that no holder at their own place explains move to places with more blame than waiting.
static void move_to_holders(const struct calls *calls, double *gains_s)
{
    double blame_s = 0, wait_s = 0, moved_s = 0, excess_s = 0;
    VECTOR_EACH (call, &calls->rows) {
        blame_s += call->blame_s;
        wait_s += queued_s(call);
    }
    if (!(blame_s > wait_s / 2))
        return;
    VECTOR_EACH (call, &calls->rows)
        excess_s += fmax(call->blame_s / blame_s - queued_s(call) / wait_s, 0);
    VECTOR_EACH (call, &calls->rows) {
        if (excess_s > 0 && call->blame_s / blame_s < queued_s(call) / wait_s / 4) {
            moved_s += gains_s[call - calls->rows.items];
            gains_s[call - calls->rows.items] = 0;
        }
    }
    VECTOR_EACH (call, &calls->rows)
        if (moved_s > 0)
            gains_s[call - calls->rows.items] +=
                moved_s * fmax(call->blame_s / blame_s - queued_s(call) / wait_s, 0) / excess_s;
}

static void advise_on_locks(struct advisor *advisor)
{
    SCOPED(calls_deinit) struct calls calls;
    calls_init(&calls, advisor->query, CALLS_LOCKS);
    double *gains_s = pool_zeroed(advisor->pool, calls.rows.count, sizeof *gains_s);
    VECTOR_EACH (call, &calls.rows)
        gains_s[call - calls.rows.items] = gain_of_waits(advisor, call);
    move_to_holders(&calls, gains_s);
    VECTOR_EACH (call, &calls.rows) {
        if (call->is_in_library || call_is_spin_loop(call))
            continue;
        if (site_awaits_thread(call->kind)) {
            advise_on_wait_for_thread(advisor, call, gains_s[call - calls.rows.items]);
            continue;
        }
        struct source_location place =
            site_is_in_libc(call->kind) ? call->place : advisor_place(advisor, call->site);
        advisor_report(
            advisor, place, NULL,
            (struct finding){.kind = FINDING_LOCK_CONTENTION,
                             .cause = metric_value(&metric_hold_each, &call->account) < BRIEF_HOLD_S
                                          ? "frequent"
                                          : "long_hold",
                             .headline = call->kind == SITE_CRITICAL
                                             ? "Threads queue for this critical section."
                                         : call->kind == SITE_ORDERED
                                             ? "Threads wait for their turn in this ordered block."
                                             : "Threads queue for the lock that is taken here.",
                             .evidence = describe(advisor->pool, call),
                             .remedy = remedy_for(advisor->pool, call, &place),
                             .gain_s = gains_s[call - calls.rows.items]});
    }
}

static void advise_on_combining(struct advisor *advisor, const struct region_cost *cost)
{
    const double *time_s = cost->region->account.time_s;
    enum thread_state state =
        time_s[STATE_ATOMIC] > time_s[STATE_REDUCTION] ? STATE_ATOMIC : STATE_REDUCTION;
    const struct construct *construct = heaviest_construct(cost->region, state);
    if (!construct)
        return;
    bool in_loop = construct->entries > 2 * cost->phases * cost->threads;
    advisor_report(
        advisor, advisor_place(advisor, construct->site), cost,
        (struct finding){
            .kind = FINDING_LOCK_CONTENTION,
            .cause = in_loop ? "atomic" : "reduction",
            .headline = in_loop ? "The runtime takes one global lock for this atomic update."
                                : "Threads take turns to combine their reduction results.",
            .evidence = pool_format(advisor->pool, "Threads spent %s on it, in %s calls.",
                                    SECONDS_TEXT(construct->account.time_s[state]),
                                    COUNT_TEXT(construct->entries)),
            .remedy = in_loop
                          ? "Use a `reduction` clause, or a type that the processor can update "
                            "atomically."
                          : "Reduce less data or less often, or keep a copy for each thread and "
                            "add the copies up in a parallel loop.",
            .gain_s = gain_from(cost, cost->lost_s[COST_COMBINING])});
}

// Where threads mostly wait for the locks, the finding about that has the same remedy.
static void advise_on_free_locks(struct advisor *advisor, const struct region_cost *cost)
{
    if (!(cost->lost_s[COST_LOCK_CALLS] > cost->lost_s[COST_LOCKS]))
        return;
    const struct construct *heaviest = NULL;
    double taken = 0;
    int places = 0;
    VECTOR_EACH (construct, &cost->region->constructs) {
        if (!site_is_lock(construct->kind) || site_awaits_thread(construct->kind))
            continue;
        taken += construct->entries;
        places++;
        if (!heaviest || construct->entries > heaviest->entries)
            heaviest = construct;
    }
    if (!heaviest)
        return;
    struct source_location place = advisor_place(advisor, heaviest->site);
    advisor_report(
        advisor, place, cost,
        (struct finding){
            .kind = FINDING_LOCK_CONTENTION,
            .cause = "free_locks",
            .headline = "Threads seldom wait for these locks, but take them very often.",
            .evidence = pool_format(advisor->pool,
                                    "The region took a lock %s times, at %d place%s and most often "
                                    "here. Its threads waited %s in all.",
                                    COUNT_TEXT(taken), places, PLURAL(places),
                                    SECONDS_TEXT(cost->region->account.time_s[STATE_LOCK])),
            .remedy = remedy_for_brief_holds(advisor->pool, &place),
            .gain_s = gain_from(cost, cost->lost_s[COST_LOCK_CALLS])});
}

void advise_on_lock_contention(struct advisor *advisor)
{
    advise_on_library_locks(advisor);
    double gain_s = 0;
    VECTOR_EACH (cost, &advisor->costs.rows) {
        gain_s += gain_from(cost, cost->lost_s[COST_LOCKS]);
        advise_on_combining(advisor, cost);
        advise_on_free_locks(advisor, cost);
    }
    if (advisor_would_show(advisor, gain_s))
        advise_on_locks(advisor);
}
