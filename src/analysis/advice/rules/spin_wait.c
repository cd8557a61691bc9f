// Loops of the program's own in which a thread only waits for another.
#include "analysis/advice/sampled_loss.h"
#include "analysis/ledger/calls.h"
#include "profile/spin_loops.h"

#include <string.h>

static bool is_in_loop(const struct advisor *advisor, const struct weight *weight, const void *call)
{
    struct source_location place;
    return weight_is_spinning(advisor->query, weight, &place) &&
           strcmp(place.name, ((const struct call_place *)call)->place.name) == 0;
}

// The copies of a loop that is inlined may wait for different variables.
static struct spin_loop heaviest_loop(const struct sampled_loss *loss)
{
    struct query *query = loss->advisor->query;
    struct spin_loop heaviest = {.variable = ""};
    double most_s = 0;
    const struct weights *weights = query_weights_by(query, loss->measure);
    VECTOR_EACH (weight, &weights->rows) {
        double part_s = sampled_loss_part(loss, weight);
        if (part_s > most_s && sample_spin_loop(query->profile, weight->sample, &heaviest))
            most_s = part_s;
    }
    return heaviest;
}

static const char *remedy_for(struct pool *pool, const struct source_location *place,
                              const struct spin_loop *loop)
{
    if (loop->takes_lock)
        return "Compute into private variables first, and keep only the update of shared data "
               "under the lock; or give separate data separate locks. Another kind of lock would "
               "free the CPU, but wait as long.";
    return pool_format(pool,
                       "Divide the awaited work evenly among the threads, or make it tasks with "
                       "`depend` clauses, which any free thread runs. If the whole team meets "
                       "here, %s waits as long, but gives way when threads outnumber CPUs.",
                       directive_in_language(pool, place, "barrier"));
}

static void advise_on_loop(struct advisor *advisor, const struct call_place *call)
{
    SCOPED(sampled_loss_deinit)
    struct sampled_loss loss = {advisor, MEASURE_CPU, is_in_loop, .context = call,
                                .is_one_of_many = true};
    if (!sampled_loss_measure(&loss))
        return;
    struct pool *pool = advisor->pool;
    struct spin_loop loop = heaviest_loop(&loss);
    const char *subject = *loop.variable    ? pool_format(pool, "`%s`", loop.variable)
                          : loop.takes_lock ? "a lock"
                                            : "a value";
    loss.place = call->place;
    sampled_loss_report(
        &loss,
        (struct finding){
            .kind = FINDING_SPIN_WAIT,
            .cause = loop.takes_lock ? "lock" : "flag",
            .headline = pool_format(pool, "Threads spin in this loop until another thread %s %s.",
                                    loop.takes_lock ? "releases" : "changes", subject),
            .evidence = pool_format(pool, "Threads spent %s here, and the loop computes nothing.",
                                    SECONDS_TEXT(call->time_s)),
            .remedy = remedy_for(pool, &call->place, &loop),
            .variable = loop.variable});
}

void advise_on_spin_wait(struct advisor *advisor)
{
    SCOPED(calls_deinit) struct calls calls;
    calls_init(&calls, advisor->query, CALLS_LOCKS);
    VECTOR_EACH (call, &calls.rows)
        if (call_is_spin_loop(call) && advisor_could_show(advisor, NULL, call->time_s))
            advise_on_loop(advisor, call);
}
