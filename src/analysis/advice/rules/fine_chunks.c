// Loops whose chunks are too small for what handing one out costs.
#include "analysis/advice/schedule.h"

// A chunk should last this many times its cost.
static const double WORK_TO_COST = 200;

static void advise_on_loop(struct advisor *advisor, const struct region_cost *cost,
                           const struct construct *loop)
{
    struct pool *pool = advisor->pool;
    double lost_s = cost->lost_s[COST_SCHEDULING] * loop->account.time_s[STATE_SCHEDULING] /
                    cost->region->account.time_s[STATE_SCHEDULING];
    if (!advisor_could_show(advisor, cost, gain_from(cost, lost_s)) ||
        !(loop->chunks > 4 * loop->entries))
        return;
    double work_s = metric_value(&metric_work, &loop->account);
    double iterations = loop->iterations > 0 ? loop->iterations : loop->chunks;
    double cost_s = loop->account.time_s[STATE_SCHEDULING] / loop->chunks;
    double present = iterations / loop->chunks;
    double chunk = chunk_size_for(WORK_TO_COST * cost_s, work_s / iterations,
                                  construct_pieces(loop, cost->threads), cost->threads);
    struct source_location place = advisor_place(advisor, loop->site);
    bool is_short = chunk < 4 * present;
    double saved = is_short ? 1 : 1 - present / chunk;
    struct finding finding = {
        .kind = FINDING_FINE_CHUNKS,
        .cause = "small_chunks",
        .headline = "The loop's chunks are too small for what handing them out costs.",
        .evidence = pool_format(pool, "Each of %s chunks had %s of work and cost %s to get.",
                                COUNT_TEXT(loop->chunks), SECONDS_TEXT(work_s / loop->chunks),
                                SECONDS_TEXT(cost_s)),
        .gain_s = gain_from(cost, lost_s * saved)};
    advisor_add_overlap(advisor, cost, loop->chunks, own_time_in(&loop->account, STATE_WORK), saved,
                        &finding);
    struct schedule_change change = {
        .cost = cost,
        .place = place,
        .loop = loop,
        .chunk = pool_format(pool, "%.0f", chunk),
        .reason = pool_format(pool, "A chunk then takes %s on average.",
                              SECONDS_TEXT(chunk * work_s / iterations)),
        .doubt = is_short ? "the loop is too short for larger chunks, and a static schedule "
                            "helps only if the iterations cost alike"
                          : NULL};
    prescribe_schedule(advisor, &change, &finding);
    advisor_report(advisor, place, cost, finding);
}

void advise_on_fine_chunks(struct advisor *advisor)
{
    VECTOR_EACH (cost, &advisor->costs.rows)
        VECTOR_EACH (construct, &cost->region->constructs)
            if (construct->kind == SITE_LOOP)
                advise_on_loop(advisor, cost, construct);
}
