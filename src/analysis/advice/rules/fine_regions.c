// Regions, or phases between barriers, with too little work for what forking and joining cost.
#include "analysis/advice/advisor.h"

// With more work than this, a slow start is the machine's or a one-time cost.
static const double COARSE_PHASE_S = 2e-3;

static const char *remedy_for_region(struct advisor *advisor, const struct region_cost *cost,
                                     const struct source_location *place)
{
    if (cost->region->level > 1)
        return "This region is nested, and gets a new team each time. Time a run with "
               "OMP_MAX_ACTIVE_LEVELS=1, which helps if the outer team fills the CPUs.";
    if (cost->shared_s + cost->lost_s[COST_FORKING] > cost->work_s)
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
            .gain_s = gain_s});
}

void advise_on_fine_regions(struct advisor *advisor)
{
    VECTOR_EACH (cost, &advisor->costs.rows)
        advise_on_region(advisor, cost);
}
