// Loops and sections with too few pieces of work to go round.
#include "analysis/advice/advisor.h"

static const char *describe(struct pool *pool, const struct barrier_wait *wait, double pieces)
{
    double threads = wait->cost->threads;
    if (!(pieces > 0))
        return pool_format(pool,
                           "%zu of %zu threads had no work. The runtime does not see this loop's "
                           "bounds, so it may instead have many iterations, most of them empty.",
                           wait->positions - wait->workers, wait->positions);
    const char *chunks =
        wait->loop->chunk_size > 1
            ? pool_format(pool, ", in chunks of %s", COUNT_TEXT(wait->loop->chunk_size))
            : "";
    return pool_format(pool, "%s threads share %s %s%s%s.", COUNT_TEXT(threads), COUNT_TEXT(pieces),
                       wait->loop->kind == SITE_SECTIONS ? "section" : "iteration",
                       PLURAL(round(pieces)), chunks);
}

static void prescribe(struct advisor *advisor, const struct barrier_wait *wait, double pieces,
                      struct finding *finding)
{
    if (wait->directive == DIRECTIVE_SECTIONS ||
        (wait->loop && wait->loop->kind == SITE_SECTIONS)) {
        finding->cause = "sections";
        finding->remedy = "Look for independent work inside the sections. The profile cannot show "
                          "whether there is any; what there is can become more sections or tasks.";
    } else if (wait->loop && wait->loop->chunk_size > 1 && pieces >= 2 * wait->cost->threads) {
        finding->cause = "large_chunks";
        prescribe_for_imbalance(advisor, wait, finding);
    } else {
        finding->remedy = "Find out whether a loop inside this one has independent iterations. "
                          "The profile cannot show that. Only if it has, share out that loop "
                          "instead, or join the two with `collapse`, and compare the results.";
    }
}

void advise_on_few_iterations(struct advisor *advisor)
{
    VECTOR_EACH (wait, &advisor->barriers) {
        if (wait->kind != FINDING_FEW_ITERATIONS)
            continue;
        double pieces = wait->loop ? construct_pieces(wait->loop, wait->cost->threads) : NAN;
        struct finding finding = {.kind = FINDING_FEW_ITERATIONS,
                                  .cause = "short_loop",
                                  .headline = "There are too few pieces of work for the threads.",
                                  .evidence = describe(advisor->pool, wait, pieces),
                                  .gain_s = wait->gain_s};
        prescribe(advisor, wait, pieces, &finding);
        advisor_report(advisor, wait->place, wait->cost, finding);
    }
}
