// Threads that queue for a lock inside a library. This is the cause `library` of `lock_contention`.
#include "analysis/advice/sampled_loss.h"
#include "profile/sample_causes.h"

#define SERVICE_BIT(id) (1U << SERVICE_##id)

static const struct lock_advice {
    unsigned services;
    const char *lock, *remedy;
    bool all_is_lost; // The data behind the lock is shared too, so all of the call is slow.
} locks[] = {
    {SERVICE_BIT(RANDOM), "the lock of the one random number generator",
     "Give each thread a generator of its own with its own seed, such as `erand48`, a C++ engine "
     "from <random> or Fortran's `random_number`. The sequence of numbers will change.",
     true},
    {SERVICE_BIT(FORMAT) | SERVICE_BIT(PARSE) | SERVICE_BIT(STREAM), "the lock of a stream",
     "Let each thread gather its data in a buffer of its own, and move it in large pieces or after "
     "the loop. A stream that only one thread uses can take the `_unlocked` functions.",
     false},
    {SERVICE_BIT(ALLOCATE) | SERVICE_BIT(RELEASE), "the allocator's lock",
     "Allocate outside the loop and reuse the memory, and free it on the thread that allocated it. "
     "If MALLOC_ARENA_MAX is set, raise it to the number of threads.",
     false},
    {SERVICE_BIT(PYTHON_LOCK), "Python's interpreter lock",
     "Keep calls into Python out of the parallel loop: note what is needed in plain variables, and "
     "take the lock once afterwards. In Cython, declare the functions that it calls `noexcept "
     "nogil`.",
     false},
    {SERVICE_BIT(NONE) | SERVICE_BIT(OTHER), "a lock inside a library",
     "Call this function outside the parallel loop, or less often, or use one that keeps its state "
     "in the calling thread.",
     false},
};

// One thread alone pays for taking a lock, but does not queue for it.
static bool is_at_lock(const struct advisor *advisor, const struct weight *weight,
                       const void *context)
{
    const struct lock_advice *advice = context;
    const struct profile *profile = advisor->query->profile;
    const struct region_cost *cost = costs_find(&advisor->costs, weight->site);
    return cost && cost->region->team_size > 1 &&
           advice->services >> sample_service(profile, weight->sample) & 1 &&
           (advice->all_is_lost || weight_is_at_library_lock(profile, weight));
}

static bool has_several_threads(const struct sampled_loss *loss)
{
    row_id first = NO_ID;
    const struct profile *profile = loss->advisor->query->profile;
    const struct weights *weights = query_weights_by(loss->advisor->query, loss->measure);
    VECTOR_EACH (weight, &weights->rows) {
        if (!(sampled_loss_part(loss, weight) > 0))
            continue;
        if (first == NO_ID ||
            profile->threads.items[first].process != profile->threads.items[weight->thread].process)
            first = weight->thread;
        if (weight->thread != first)
            return true;
    }
    return false;
}

static void advise_on_lock(struct advisor *advisor, const struct lock_advice *advice)
{
    SCOPED(sampled_loss_deinit)
    struct sampled_loss loss = {advisor, MEASURE_TIME, is_at_lock, .context = advice};
    if (!sampled_loss_measure(&loss) || !has_several_threads(&loss))
        return;
    sampled_loss_report(
        &loss,
        (struct finding){
            .kind = FINDING_LOCK_CONTENTION,
            .cause = "library",
            .headline = pool_format(advisor->pool, "Threads queue for %s, in %s.", advice->lock,
                                    sampled_loss_call(&loss, "the call made here")),
            .evidence = sampled_loss_describe(
                &loss, advice->all_is_lost ? "These calls" : "Taking it and waiting for it"),
            .remedy = advice->remedy});
}

void advise_on_library_locks(struct advisor *advisor)
{
    for (size_t at = 0; at < COUNT_OF(locks); at++)
        advise_on_lock(advisor, &locks[at]);
}
