// Ranks that wait in MPI for a slower one.
#include "analysis/advice/advisor.h"
#include "analysis/ledger/calls.h"

// Ranks on different CPUs differ in speed by about this much.
static const double SPEED_SPREAD = 0.05;

struct slow_rank {
    struct query *query;
    const struct rank_timing *rank;
    double busy_s, mean_busy_s;
};

// By run: what preemption cost the first threads of its main processes outside MPI. The caller
// frees the result.
static double *delays_by_run(struct query *query)
{
    const struct profile *profile = query->profile;
    double *delays_s = memory_zeroed(profile->runs.count, sizeof *delays_s);
    SCOPED(vector_deinit) group_list groups = {0};
    GROUP_FACTS(query_facts(query), &groups, {DIMENSION_THREAD, NULL});
    VECTOR_EACH (group, &groups) {
        row_id thread = group->keys[0], process = profile->threads.items[thread].process;
        if (query->filter->thread_numbers[thread] != 0 || !query_role(query, process)->is_main)
            continue;
        for (int state = 0; state < STATE_COUNT; state++)
            if (state != STATE_MPI)
                delays_s[profile->processes.items[process].run] +=
                    account_lost_to_machine(&group->account, state);
    }
    return delays_s;
}

static struct slow_rank find_slowest(struct summary *job)
{
    const struct timing *timing = &job->timing;
    SCOPED(free_pointer) double *delays_s = delays_by_run(&job->query);
    struct slow_rank slow = {.query = &job->query};
    VECTOR_EACH (rank, &timing->ranks) {
        double busy_s = rank->figures.outside_mpi_s - delays_s[rank->run];
        slow.mean_busy_s += busy_s / (double)timing->ranks.count;
        if (busy_s > slow.busy_s) {
            slow.busy_s = busy_s;
            slow.rank = rank;
        }
    }
    return slow;
}

// MPI's own threads sleep in `work` for the whole run, so only the threads that count are picked.
static double pick_slow_rank(const struct weight *weight, const void *context)
{
    const struct slow_rank *slow = context;
    const struct profile *profile = slow->query->profile;
    row_id run = profile->processes.items[profile->threads.items[weight->thread].process].run;
    return weight_is_work(weight) && slow->query->counted[weight->thread] && run == slow->rank->run
               ? 1
               : 0;
}

// The region in which the slow rank falls furthest behind, if that is much of its lag.
static const struct region *lagging_region(const struct regions *regions, int32_t rank,
                                           double lag_s)
{
    const struct region *found = NULL;
    double most_s = lag_s / 3;
    VECTOR_EACH (region, &regions->rows) {
        if (region->level == 1 && region->slowest_rank == rank &&
            region->most_elapsed_s - region->elapsed_s > most_s) {
            most_s = region->most_elapsed_s - region->elapsed_s;
            found = region;
        }
    }
    return found;
}

static void advise_on_job(struct advisor *advisor, struct summary *job)
{
    struct slow_rank slow = find_slowest(job);
    double lag_s = fmin(slow.busy_s - slow.mean_busy_s, job->timing.mean.mpi_s);
    if (!slow.rank || !(lag_s > SPEED_SPREAD * slow.mean_busy_s))
        return;
    SCOPED(calls_deinit) struct calls calls;
    calls_init(&calls, &job->query, CALLS_MPI);
    if (!calls.rows.count)
        return;
    const struct call_place *call = &calls.rows.items[0];
    VECTOR_EACH (other, &calls.rows)
        if (other->mean_s - other->least_s > call->mean_s - call->least_s)
            call = other;
    SCOPED(hot_code_deinit) struct hot_code hot;
    hot_code_init(&hot, &job->query, MEASURE_TIME, pick_slow_rank, &slow);
    const struct region *region = lagging_region(&job->regions, slow.rank->rank, lag_s);
    struct pool *pool = advisor->pool;
    advisor_report(
        advisor, advisor_place(advisor, region ? region->site : call->site), NULL,
        (struct finding){
            .kind = FINDING_MPI_IMBALANCE,
            .cause = "slow_rank",
            .headline = pool_format(pool, "The other ranks wait for rank %d.", slow.rank->rank),
            .evidence =
                pool_format(pool,
                            "It is busy for %s, preemption aside, and a mean rank for %s. They "
                            "wait in %s, in %s.%s%s%s",
                            SECONDS_TEXT(slow.busy_s), SECONDS_TEXT(slow.mean_busy_s), call->label,
                            call->place.name, hot.total_s > 0 ? " Its time is in " : "",
                            hot_code_list(&hot, pool), hot.total_s > 0 ? "." : ""),
            .remedy = pool_format(pool,
                                  "Move %s of rank %d's work to the others: divide by cost and not "
                                  "by count, or deal the pieces out in turn.",
                                  SHARE_TEXT(lag_s / slow.busy_s), slow.rank->rank),
            .gain_s = lag_s});
}

// Which rank is slow is a fact about the whole job, whichever ranks are shown.
void advise_on_mpi_imbalance(struct advisor *advisor)
{
    const struct profile *profile = advisor->query->profile;
    if ((size_t)advisor->query->rank_count == profile->runs.count) {
        advise_on_job(advisor, advisor->summary);
        return;
    }
    struct filter all_ranks = filter_with_all_threads(advisor->query->filter, advisor->pool);
    SCOPED(summary_deinit) struct summary job;
    summary_init(&job, &all_ranks, (struct bands){0});
    advise_on_job(advisor, &job);
}
