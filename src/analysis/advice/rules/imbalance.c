// Unequal shares of work before a barrier: a slope across threads, a heavy thread, or jitter.
#include "analysis/advice/advisor.h"

#include <string.h>

// Long enough to hide the cost of handing out a chunk, on any runtime.
static const double CHUNK_S = 50e-6;

enum shape { SHAPE_SLOPE, SHAPE_UNEVEN, SHAPE_JITTER };

static const char *const shape_names[] = {"slope", "uneven", "jitter"};

struct shares {
    enum shape shape;
    size_t most, least; // Positions.
};

static struct shares read_shares(const struct barrier_wait *wait)
{
    const double *work_s = wait->work_s;
    struct shares shares = {0};
    double sum_s = 0, travel_s = 0;
    for (size_t at = 0; at < wait->positions; at++) {
        shares.most = work_s[at] > work_s[shares.most] ? at : shares.most;
        shares.least = work_s[at] < work_s[shares.least] ? at : shares.least;
        sum_s += work_s[at];
        travel_s += at ? fabs(work_s[at] - work_s[at - 1]) : 0;
    }
    double lead_s = work_s[shares.most] - sum_s / (double)wait->positions;
    double rise_s = fabs(work_s[wait->positions - 1] - work_s[0]);
    // On a slope the mean lies well inside the range; one heavy thread leaves it near the bottom.
    bool is_slope = rise_s > 0.8 * travel_s && lead_s < 0.72 * rise_s;
    if (gain_from(wait->cost, lead_s) < wait->gain_s / 2)
        shares.shape = SHAPE_JITTER;
    else
        shares.shape = is_slope ? SHAPE_SLOPE : SHAPE_UNEVEN;
    return shares;
}

static bool is_all_in(const struct hot_code *code, const char *function)
{
    return code->functions.count == 1 && strcmp(code->functions.items[0].function, function) == 0;
}

static const char *describe(struct advisor *advisor, const struct barrier_wait *wait,
                            struct shares shares)
{
    struct pool *pool = advisor->pool;
    const char *text = "The threads' totals are alike, but a different one comes last each time: "
                       "the cost of the work, or the speed of the CPUs, varies.";
    if (shares.shape != SHAPE_JITTER)
        text = pool_format(
            pool, "Thread %zu works %s longer than thread %zu, preemption aside%s.", shares.most,
            SECONDS_TEXT(wait->work_s[shares.most] - wait->work_s[shares.least]), shares.least,
            shares.shape != SHAPE_SLOPE || wait->positions < 3 ? ""
            : shares.most < shares.least ? ", and the shares fall steadily in between"
                                         : ", and the shares rise steadily in between");
    if (shares.shape != SHAPE_JITTER && directive_deals_in_turn(advisor_text(advisor, &wait->spot)))
        text = pool_format(
            pool, "%s The chunks are dealt in turn already, so a slower CPU may be the cause.",
            text);
    SCOPED(hot_code_deinit) struct hot_code blamed;
    advisor_blamed_code(advisor, wait->cost, &blamed);
    return blamed.total_s > 0 && !is_all_in(&blamed, wait->spot.place.function)
               ? pool_format(pool, "%s The team waits for %s.", text, hot_code_list(&blamed, pool))
               : text;
}

static void prescribe_for_loop(struct advisor *advisor, const struct barrier_wait *wait,
                               struct finding *finding)
{
    struct pool *pool = advisor->pool;
    const struct construct *loop = wait->loop;
    const char *text = advisor_text(advisor, &wait->spot), *schedule = "dynamic";
    const char *reason = "If an iteration takes under a microsecond, give it a chunk size too.";
    double chunk = 1;
    if (loop && loop->iterations > 0) {
        double each_s = own_time_in(&loop->account, STATE_WORK) / loop->iterations;
        chunk = chunk_size_for(CHUNK_S, each_s, construct_pieces(loop, wait->cost->threads),
                               wait->cost->threads);
        schedule = chunk > 1 ? pool_format(pool, "dynamic, %.0f", chunk) : schedule;
        reason = pool_format(pool, "An iteration takes %s on average.", SECONDS_TEXT(each_s));
    }
    if (loop && loop->schedule == SCHEDULE_DYNAMIC && !(loop->chunk_size > chunk)) {
        finding->remedy = "The schedule is dynamic already, so a few long iterations finish last. "
                          "Start the longest first, or split them with `collapse` or tasks.";
    } else if ((loop && loop->schedule == SCHEDULE_RUNTIME) || directive_reads_schedule(text)) {
        finding->remedy = pool_format(pool, "Set OMP_SCHEDULE=dynamic,%.0f. %s", chunk, reason);
    } else {
        const char *clause = pool_format(pool, "schedule(%s)", schedule);
        bool is_sure = loop || wait->directive == DIRECTIVE_LOOP;
        finding->remedy =
            pool_format(pool, "%s `%s`. %s",
                        is_sure ? "Give the loop" : "If this is a loop, give it", clause, reason);
        finding->rewritten = directive_with_clause(pool, text, clause);
    }
}

static void prescribe(struct advisor *advisor, const struct barrier_wait *wait,
                      struct finding *finding)
{
    if (wait->directive == DIRECTIVE_SECTIONS || (wait->loop && wait->loop->kind == SITE_SECTIONS))
        finding->remedy = "The sections differ in length. Split the longest, or turn them into "
                          "tasks that create smaller ones.";
    else if (wait->loop || wait->directive == DIRECTIVE_LOOP || wait->directive == DIRECTIVE_NONE)
        prescribe_for_loop(advisor, wait, finding);
    else
        finding->remedy = pool_format(
            advisor->pool, "Divide the work by its cost, or let %s with `schedule(dynamic)` do so.",
            directive_in_language(advisor->pool, &wait->spot, "for"));
}

void advise_on_imbalance(struct advisor *advisor)
{
    VECTOR_EACH (wait, &advisor->barriers) {
        if (wait->kind != FINDING_IMBALANCE)
            continue;
        struct shares shares = read_shares(wait);
        struct finding finding = {
            .kind = FINDING_IMBALANCE,
            .cause = shape_names[shares.shape],
            .headline = shares.shape == SHAPE_JITTER
                            ? "The threads' shares of the work vary from one pass to the next."
                            : "The threads get unequal shares of the work.",
            .evidence = describe(advisor, wait, shares),
            .gain_s = wait->gain_s};
        prescribe(advisor, wait, &finding);
        advisor_report(advisor, wait->spot, cost_spent_s(wait->cost), finding);
    }
}
