// Regions, or phases between barriers, with too little work for what forking and joining cost.
#include "analysis/advice/advisor.h"

// With more work than this, a slow start is the machine's or a one-time cost.
static const double COARSE_PHASE_S = 2e-3;
// Teams of one are not free either, so one thread must promise to take under this share of the run.
static const double ONE_THREAD_SHARE = 0.6;

// One thread would do all the work, and still take every lock.
static double time_alone_s(const struct region_cost *cost)
{
    return (cost->shared_s + cost->lost_s[COST_LOCK_CALLS]) * cost->threads;
}

static bool run_is_faster_on_one_thread(const struct costs *costs)
{
    double alone_s = costs->serial_s + costs->serial_mpi_s + costs->helpers_s;
    VECTOR_EACH (cost, &costs->rows)
        alone_s += cost->region->level == 1 ? time_alone_s(cost) * cost->weight : 0;
    return alone_s < ONE_THREAD_SHARE * (costs->elapsed_s - costs->machine_s - costs->profiler_s);
}

static const char *remedy_for_region(struct advisor *advisor, const struct region_cost *cost,
                                     const struct source_location *place)
{
    if (cost->region->level > 1)
        return "This region is nested, and gets a new team each time. Time a run with "
               "OMP_MAX_ACTIVE_LEVELS=1, which helps if the outer team fills the CPUs.";
    if (time_alone_s(cost) / cost->threads + cost->lost_s[COST_FORKING] > time_alone_s(cost))
        return "Keep small cases serial with an `if` clause: one thread would be faster here.";
    const struct source_loop *loop =
        outline_loop_around(source_outline(&advisor->source, place->file_id), place->line);
    return pool_format(
        advisor->pool,
        "Open the region less often, by joining neighbouring loops in one region. Sharing out %s "
        "would save more, but the profile cannot show whether its iterations are independent.",
        loop ? pool_format(advisor->pool, "the loop around it, on line %d,", loop->lines.first)
             : "a loop further out");
}

static const char *setting_for(const struct advisor *advisor, const struct region_cost *cost)
{
    if (cost->region->level > 1)
        return "OMP_MAX_ACTIVE_LEVELS=1";
    return run_is_faster_on_one_thread(&advisor->costs) ? "OMP_NUM_THREADS=1" : "";
}

// The runtime sets up a team and passes its barrier even for one thread. Nobody is waited for, so
// the time in that barrier is a cost of the region too.
static void advise_on_inactive_region(struct advisor *advisor, const struct region_cost *cost)
{
    const struct region *region = cost->region;
    double lost_s = cost->lost_s[COST_FORKING] + cost->lost_s[COST_WAITING];
    if (!(cost->shared_s < COARSE_PHASE_S * cost->phases) || region->has_tasks)
        return;
    bool is_nested = region->level > 1;
    advisor_report(
        advisor, advisor_place(advisor, region->site), cost,
        (struct finding){
            .kind = FINDING_FINE_REGIONS,
            .cause = "inactive",
            .headline = is_nested ? "This region is opened inside another, and gets one thread."
                                  : "This region is opened over and over, for one thread.",
            .evidence = pool_format(
                advisor->pool, "It was opened %s times. Each time it had %s of work and lost %s.",
                COUNT_TEXT(region->instances),
                SECONDS_TEXT(metric_value(&metric_work, &region->account) / region->instances),
                SECONDS_TEXT(region->gain_s / region->instances)),
            .remedy = pool_format(
                advisor->pool,
                "Run this code without its directive %s. With an `if` clause, the runtime "
                "still sets up a team of one.",
                is_nested ? "when it is called inside a region, as `omp_in_parallel` tells"
                          : "where one thread is to run it"),
            .gain_s = gain_from(cost, lost_s)});
}

static void advise_on_region(struct advisor *advisor, const struct region_cost *cost)
{
    double gain_s = gain_from(cost, cost->lost_s[COST_FORKING]);
    if (!(cost->shared_s < COARSE_PHASE_S * cost->phases) || cost->threads < 2 ||
        !advisor_could_show(advisor, cost, gain_s))
        return;
    double work_s = metric_value(&metric_work, &cost->region->account) / cost->threads;
    const struct construct *barrier = heaviest_construct(cost->region, STATE_IMBALANCE);
    bool by_barriers = barrier && cost->phases > 4 * cost->region->instances;
    struct source_location place =
        advisor_place(advisor, by_barriers ? barrier->site : cost->region->site);
    advisor_report(
        advisor, place, cost,
        (struct finding){
            .kind = FINDING_FINE_REGIONS,
            .cause = by_barriers ? "barriers" : "forks",
            .headline = by_barriers ? "There is too little work between the barriers."
                                    : "This region has too little work for what opening it costs.",
            .evidence =
                pool_format(advisor->pool,
                            "The team met %s times. Each time a thread had %s of work and lost %s.",
                            COUNT_TEXT(cost->phases), SECONDS_TEXT(work_s / cost->phases),
                            SECONDS_TEXT(cost->region->gain_s / cost->phases)),
            .remedy =
                by_barriers
                    ? "Find out which barriers the result needs, which the profile cannot show. "
                      "One can go only if no thread uses, after it, data that another touches "
                      "before it."
                    : remedy_for_region(advisor, cost, &place),
            .setting = setting_for(advisor, cost),
            .gain_s = gain_s});
}

void advise_on_fine_regions(struct advisor *advisor)
{
    VECTOR_EACH (cost, &advisor->costs.rows) {
        if (cost->region->team_size > 1)
            advise_on_region(advisor, cost);
        else if (cost->region->level > 1 || advisor->costs.threads > 1)
            advise_on_inactive_region(advisor, cost);
    }
}
