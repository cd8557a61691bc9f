// Regions, or phases between barriers, with too little work for what forking and joining cost.
#include "analysis/advice/advisor.h"

// With more work than this, a slow start is the machine's or a one-time cost.
static const double COARSE_PHASE_S = 2e-3;

static const char *remedy_for_region(struct advisor *advisor, const struct region_cost *cost,
                                     const struct spot *spot)
{
    struct pool *pool = advisor->pool;
    if (cost->region->level > 1)
        return "This region is nested, and gets a new team each time. Remove it and give the "
               "outer loop `collapse`, or set OMP_MAX_ACTIVE_LEVELS=1.";
    struct line_range loop =
        source_loop_around_directive(&advisor->source, spot->file, spot->place.line);
    const char *outer = loop.first ? pool_format(pool, "the loop around it, on line %d", loop.first)
                                   : "a loop further out";
    bool slower = cost->shared_s + cost->lost_s[COST_FORKING] > cost->work_s;
    return pool_format(pool, "Move %s to %s, if those iterations are independent. Otherwise %s",
                       directive_in_language(pool, spot, "parallel for"), outer,
                       slower ? "add an `if` clause that keeps small cases serial: one thread "
                                "would be faster here."
                              : "join neighbouring loops in one region, with `nowait` where it "
                                "is safe, which saves part of this.");
}

static void advise_on_region(struct advisor *advisor, const struct region_cost *cost)
{
    double lost_s = cost->lost_s[COST_FORKING], gain_s = gain_from(cost, lost_s) + cost->opening_s;
    if (!(cost->shared_s < COARSE_PHASE_S * cost->phases) || cost->threads < 2 ||
        !advisor_would_show(advisor, gain_s))
        return;
    const struct construct *barrier = heaviest_construct(cost->region, STATE_IMBALANCE);
    bool by_barriers = barrier && cost->phases > 4 * cost->region->instances;
    struct spot spot = advisor_spot(advisor, by_barriers ? barrier->site : cost->region->site);
    advisor_report(
        advisor, spot, cost_spent_s(cost),
        (struct finding){
            .kind = FINDING_FINE_REGIONS,
            .cause = by_barriers ? "barriers" : "forks",
            .headline = by_barriers ? "There is too little work between the barriers."
                                    : "This region has too little work for what opening it costs.",
            .evidence =
                pool_format(advisor->pool,
                            "The team met %s times. Each time a thread had %s of work and lost %s.",
                            COUNT_TEXT(cost->phases), SECONDS_TEXT(cost->shared_s / cost->phases),
                            SECONDS_TEXT(lost_s / cost->phases)),
            .remedy = by_barriers ? "Share out a loop further out, fuse neighbouring loops, or add "
                                    "`nowait` where the next loop does not need this one's results."
                                  : remedy_for_region(advisor, cost, &spot),
            .gain_s = gain_s});
}

void advise_on_fine_regions(struct advisor *advisor)
{
    VECTOR_EACH (cost, &advisor->costs.rows)
        advise_on_region(advisor, cost);
}
