// Loops and sections with too few pieces of work to go round.
#include "analysis/advice/advisor.h"

static const char *describe(struct pool *pool, const struct barrier_wait *wait, double pieces)
{
    double threads = wait->cost->threads;
    if (!(pieces > 0))
        return pool_format(pool,
                           "%zu of %zu threads had no work. The runtime does not see this loop's "
                           "bounds; if it has many iterations, most are empty and it needs "
                           "`schedule(dynamic)`.",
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
    struct pool *pool = advisor->pool;
    const char *text = advisor_text(advisor, &wait->spot), *clause = NULL;
    if (wait->directive == DIRECTIVE_SECTIONS ||
        (wait->loop && wait->loop->kind == SITE_SECTIONS)) {
        finding->cause = "sections";
        finding->remedy = pool_format(
            pool, "Run the sections in turn, each with its own %s, or as tasks with %s.",
            directive_in_language(pool, &wait->spot, "parallel for"),
            directive_in_language(pool, &wait->spot, "taskloop"));
    } else if (wait->loop && wait->loop->chunk_size > 1 && pieces >= 2 * wait->cost->threads) {
        finding->cause = "large_chunks";
        clause = pool_format(pool, "schedule(dynamic, %.0f)",
                             chunk_size_for(INFINITY, 1, pieces, wait->cost->threads));
        finding->remedy = pool_format(pool, "Make the chunks smaller, with `%s`.", clause);
    } else if (!directive_has(text, "collapse") &&
               source_has_loop_nest(&advisor->source, wait->spot.file, wait->spot.place.line)) {
        clause = "collapse(2)";
        finding->remedy =
            "Add `collapse(2)`, if the iterations of the loop inside are independent.";
    } else {
        finding->remedy = "Move the directive to a longer loop inside this one, or join the two "
                          "with `collapse`.";
    }
    finding->rewritten = clause ? directive_with_clause(pool, text, clause) : "";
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
        advisor_report(advisor, wait->spot, cost_spent_s(wait->cost), finding);
    }
}
