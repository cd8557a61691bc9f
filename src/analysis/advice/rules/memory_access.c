// Loops that wait for memory: across cache lines, at scattered addresses, or at its full bandwidth.
#include "analysis/advice/loop_advice.h"

// Data that are streamed less often than this cannot gain much from being kept in a cache.
static const double LEAST_PASSES = 4;
// How much of a loop's waiting for memory is taken to go if the roofs of the caches are unknown.
static const double USUAL_SHARE = 0.5;

static const char *variable_of(const struct hot_loop *loop)
{
    return loop->access ? loop->access->variable : "";
}

static double stalls_of(const struct hot_loop *loop)
{
    double share = loop_stall_share(loop);
    return isnan(share) ? USUAL_SHARE : share;
}

static const char *remedy_for_stride(struct advisor *advisor, const struct hot_loop *loop)
{
    if (access_suits_interchange(loop->access))
        return "Interchange this loop with the one around it, which moves through neighbouring "
               "elements. That is safe if no iteration reads what another one writes; else "
               "transpose the array, or work in tiles.";
    return pool_format(advisor->pool,
                       "Make neighbouring iterations use neighbouring elements: let the innermost "
                       "loop vary the %s index, or keep each member of a structure in an array of "
                       "its own. If another array needs the present order, work in tiles.",
                       source_is_fortran(&loop->place) ? "first" : "last");
}

static void advise_on_stride(struct advisor *advisor, const struct hot_loop *loop)
{
    advisor_report_loop(advisor, loop, stalls_of(loop),
                        (struct finding){.kind = FINDING_MEMORY_ACCESS,
                                         .cause = "strided",
                                         .headline = "The loop jumps through memory, and wastes "
                                                     "most of each cache line.",
                                         .remedy = remedy_for_stride(advisor, loop),
                                         .variable = variable_of(loop)});
}

static void advise_on_irregular(struct advisor *advisor, const struct hot_loop *loop)
{
    advisor_report_loop(
        advisor, loop, stalls_of(loop),
        (struct finding){
            .kind = FINDING_MEMORY_ACCESS,
            .cause = "irregular",
            .headline = "The loop waits for data at scattered addresses.",
            .remedy = "Store the data in the order in which they are visited, or sort the indices. "
                      "If the order is given, make the data smaller, or prefetch some iterations "
                      "ahead.",
            .variable = variable_of(loop),
            .is_tentative = true});
}

static void advise_on_bandwidth(struct advisor *advisor, const struct hot_loop *loop)
{
    double passes = loop->bytes_per_s * loop->wall_s / loop->footprint_bytes;
    if (!(passes >= LEAST_PASSES))
        return;
    // In blocks, the loop would run at the roof of L2, or as fast as its instructions allow.
    double share = 1 - loop->traffic_per_s / loop->roofs.bytes_per_s[ROOF_L2];
    advisor_report_loop(
        advisor, loop, fmin(share, stalls_of(loop)),
        (struct finding){
            .kind = FINDING_MEMORY_ACCESS,
            .cause = "bandwidth",
            .headline = "The loop takes all the bandwidth that its threads can get from memory.",
            .remedy =
                "Pass through the data less often: do all the work on one block while it is "
                "in the cache, or fuse this loop with others over the same arrays. That needs "
                "steps that do not depend on distant elements. Smaller types also help; "
                "another schedule or wider vectors will not.",
            .variable = variable_of(loop),
            .is_tentative = true});
}

void advise_on_memory_access(struct advisor *advisor)
{
    VECTOR_EACH (loop, &advisor->loops.rows) {
        if (loop->limit == LIMIT_STRIDED)
            advise_on_stride(advisor, loop);
        else if (loop->limit == LIMIT_IRREGULAR)
            advise_on_irregular(advisor, loop);
        else if (loop->limit == LIMIT_BANDWIDTH)
            advise_on_bandwidth(advisor, loop);
    }
}
