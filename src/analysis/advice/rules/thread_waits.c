// Threads that wait for one another outside OpenMP: at a barrier, a condition variable, a semaphore
// or a future. Nothing is held there, so the cause is the work that they wait for.
#include "analysis/advice/advisor.h"
#include "analysis/ledger/calls.h"

#include <string.h>

// A wait this short is mostly the cost of going to sleep and being woken.
static const double BRIEF_WAIT_S = 50e-6;

// A futex or a condition variable is only a means, and the names around it tell to what end.
static bool is_named(const struct call_place *call, const char *word)
{
    return strcasestr(call->label, word) || strcasestr(call->place.function, word);
}

static struct finding at_barrier(struct pool *pool, const struct call_place *call, bool is_brief)
{
    if (is_brief)
        return (struct finding){
            .kind = FINDING_IMBALANCE,
            .cause = "frequent_barrier",
            .headline = "Threads go to sleep at this barrier over and over.",
            .remedy = pool_format(pool,
                                  "Meet less often. If the whole team meets here, use %s, which "
                                  "spins before it sleeps.",
                                  directive_in_language(pool, &call->place, "barrier"))};
    return (struct finding){
        .kind = FINDING_IMBALANCE,
        .cause = "thread_barrier",
        .headline = "Threads wait at this barrier, because others have more work before it.",
        .remedy = "Divide the work before the barrier evenly among the threads. Another kind of "
                  "barrier would wait just as long."};
}

static struct finding finding_for(struct pool *pool, const struct call_place *call)
{
    bool is_brief = call->time_s < BRIEF_WAIT_S * call->count;
    if (call->kind == SITE_THREAD_BARRIER || is_named(call, "barrier") || is_named(call, "latch"))
        return at_barrier(pool, call, is_brief);
    if (call->kind == SITE_SEMAPHORE || is_named(call, "semaphore"))
        return (struct finding){
            .kind = FINDING_LOCK_CONTENTION,
            .cause = "semaphore",
            .headline = "Threads queue for this semaphore.",
            .remedy = "If it guards shared data, keep only the update of that data between "
                      "taking and posting it. If it counts items that other threads make, let "
                      "more threads make them, or pass them on in batches."};
    return (struct finding){
        .kind = FINDING_IMBALANCE,
        .cause = "awaited_thread",
        .headline = "Threads wait here for another thread's work.",
        .remedy = is_brief ? "Hand work over in larger batches, since each wait puts a thread to "
                             "sleep and wakes it again."
                           : "Share the awaited work among more threads. As tasks with `depend` "
                             "clauses, it would be run by whichever thread is free."};
}

static double pick_awaited_work(const struct weight *weight, const void *context)
{
    (void)context;
    return weight_is_work(weight) && weight->sample->held_site == NO_ID;
}

static const char *describe(struct advisor *advisor, const struct call_place *call)
{
    struct pool *pool = advisor->pool;
    const char *text = pool_format(pool, "Threads waited %s here", SECONDS_TEXT(call->time_s));
    if (call->count > 0)
        text = pool_format(pool, "%s, in %s calls", text, COUNT_TEXT(call->count));
    SCOPED(hot_code_deinit) struct hot_code awaited;
    hot_code_init(&awaited, advisor->query, MEASURE_LOCK_BLAME, pick_awaited_work, NULL);
    if (!awaited.functions.count)
        return pool_format(pool, "%s.", text);
    return pool_format(pool, "%s. During such waits, their teams worked in %s.", text,
                       hot_code_list(&awaited, pool));
}

void advise_on_wait_for_thread(struct advisor *advisor, const struct call_place *call,
                               double gain_s)
{
    if (!advisor_could_show(advisor, NULL, gain_s))
        return;
    struct finding finding = finding_for(advisor->pool, call);
    finding.evidence = describe(advisor, call);
    finding.gain_s = gain_s;
    advisor_report(advisor, call->place, NULL, finding);
}
