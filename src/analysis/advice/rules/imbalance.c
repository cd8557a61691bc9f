// The rule for unequal shares of work in a construct.
//
// Each thread's total tells the shape: a slope across the threads, a few heavy threads, or jitter,
// where the totals are alike and yet the threads wait. For a loop the remedy is a dynamic schedule,
// with a chunk size that follows from the loop's measured work.
#include "analysis/advice/loop_evidence.h"
#include "analysis/advice/schedule.h"

#include <string.h>

// Long enough to hide the cost of handing out a chunk, on any runtime.
static const double CHUNK_S = 50e-6;
// Handing out shorter chunks may cost what they save. Threads queue for the loop's counter, so a
// wide team needs longer ones.
static const double LEAST_CHUNK_S = 10e-6, LEAST_CHUNK_A_THREAD_S = 0.5e-6;
// A dynamic schedule moves data between caches, which can outweigh waiting that is a smaller share
// of the loop's time.
static const double LEAST_WAITING_SHARE = 0.15;
// More chunks than this even out nothing further.
static const double MOST_CHUNKS = 1024;
// Getting a chunk moves the loop's counter from another core's cache. This is its cost unless the
// run has handed out enough chunks to show it.
static const double USUAL_DISPATCH_S = 0.2e-6, LEAST_TIMED_CHUNKS = 1000;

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

static bool deals_in_turn(struct advisor *advisor, const struct barrier_wait *wait)
{
    const struct directive *directive = advisor_directive(advisor, &wait->place);
    return directive_clause_has(directive, "schedule", "static") &&
           strchr(directive_argument(directive, "schedule", advisor->pool), ',');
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
    if (shares.shape != SHAPE_JITTER && deals_in_turn(advisor, wait))
        text = pool_format(
            pool, "%s The chunks are dealt in turn already, so a slower CPU may be the cause.",
            text);
    SCOPED(hot_code_deinit) struct hot_code blamed;
    barrier_blamed_code(advisor, wait, &blamed);
    return blamed.total_s > 0 && !is_all_in(&blamed, wait->place.function)
               ? pool_format(pool, "%s The team waits for %s.", text, hot_code_list(&blamed, pool))
               : text;
}

// The iterations of one pass, by the sampled registers; NAN if they do not tell.
static double sampled_iterations(struct advisor *advisor, const struct barrier_wait *wait)
{
    struct known_loop loop = known_loop_under(advisor, &wait->place);
    const struct directive *directive = advisor_directive(advisor, &wait->place);
    // Only then does each thread run its whole share in one go.
    bool is_in_blocks = !directive_has(directive, "collapse") && !deals_in_turn(advisor, wait);
    return loop.machine && is_in_blocks ? loop.machine->trips * wait->cost->threads : NAN;
}

// Chooses the chunk, and gives the time that one takes on average.
static double choose_chunk(struct advisor *advisor, const struct barrier_wait *wait,
                           struct schedule_change *change)
{
    struct pool *pool = advisor->pool;
    double threads = wait->cost->threads;
    if (wait->loop && wait->loop->iterations > 0) {
        double each_s = wait->all_work_s / wait->loop->iterations;
        double chunk =
            chunk_size_for(CHUNK_S, each_s, construct_pieces(wait->loop, threads), threads);
        change->chunk = pool_format(pool, "%.0f", chunk);
        change->reason =
            pool_format(pool, "An iteration takes %s on average.", SECONDS_TEXT(each_s));
        return chunk * each_s;
    }
    // The iterations were not counted, but the time of a whole pass is known, and with it how many
    // chunks a pass can afford.
    double pass_s = wait->all_work_s / wait->passes;
    double chunks = fmax(fmin(exp2(floor(log2(pass_s / CHUNK_S))), MOST_CHUNKS),
                         ceil(CHUNKS_A_THREAD * threads));
    change->chunk = pass_s > 0 ? chunk_from_bounds(advisor, &wait->place, chunks) : NULL;
    change->reason = pool_format(pool, "That makes at most %.0f chunks, of %s or more on average.",
                                 chunks, SECONDS_TEXT(pass_s / chunks));
    double iterations = iterations_from_bounds(advisor, &wait->place);
    iterations = isnan(iterations) ? sampled_iterations(advisor, wait) : iterations;
    if (!(iterations >= threads && pass_s > 0))
        return pass_s / chunks;
    double each_s = pass_s / iterations;
    if (change->chunk)
        return fmax(pass_s / chunks, each_s);
    double chunk = chunk_size_for(CHUNK_S, each_s, iterations, threads);
    change->chunk = pool_format(pool, "%.0f", chunk);
    change->reason = pool_format(pool, "Samples show about %s iterations, of %s on average.",
                                 COUNT_TEXT(iterations), SECONDS_TEXT(each_s));
    return chunk * each_s;
}

static double dispatch_s(const struct costs *costs)
{
    double scheduling_s = 0, chunks = 0;
    VECTOR_EACH (cost, &costs->rows) {
        VECTOR_EACH (loop, &cost->region->constructs) {
            if (loop->schedule == SCHEDULE_DYNAMIC && cost->threads > 1 && loop->chunks > 0) {
                scheduling_s += own_time_in(&loop->account, STATE_SCHEDULING);
                chunks += loop->chunks;
            }
        }
    }
    return chunks >= LEAST_TIMED_CHUNKS ? scheduling_s / chunks : USUAL_DISPATCH_S;
}

// The last chunks come from the last thread's block, and are longer if that thread has more work.
static double last_chunk_s(const struct barrier_wait *wait, double chunk_s)
{
    double mean_s = wait->all_work_s / (double)wait->positions;
    return chunk_s * fmax(wait->work_s[wait->positions - 1] / mean_s, 1);
}

// The region's wall time that a dynamic schedule loses anew: in handing out chunks, in waiting for
// the last one, in fetching data that another thread had in the pass before, and in sharing the
// bandwidth with threads that now wait.
static double cost_of_dynamic_s(struct advisor *advisor, const struct barrier_wait *wait,
                                double chunk_s)
{
    struct known_loop loop = known_loop_under(advisor, &wait->place);
    double threads = wait->cost->threads, passes = fmax(wait->passes, 1);
    double refill_s = loop.source ? loop_refill_s(advisor, &loop) : 0;
    double crowding_s = loop.source ? loop_beyond_roof_s(advisor, &loop) : 0;
    return (wait->all_work_s / chunk_s * dispatch_s(&advisor->costs) + crowding_s) / threads +
           passes * last_chunk_s(wait, chunk_s) * (1 - 1 / threads) / 2 + (passes - 1) * refill_s;
}

static bool is_small(const struct barrier_wait *wait)
{
    return wait->lost_s <
           LEAST_WAITING_SHARE * (wait->all_work_s / wait->cost->threads + wait->lost_s);
}

static bool has_equal_iterations(struct advisor *advisor, const struct barrier_wait *wait)
{
    struct known_loop loop = known_loop_under(advisor, &wait->place);
    return loop.source && loop_has_equal_iterations(advisor, &loop, wait->all_work_s);
}

static bool is_memory_bound(struct advisor *advisor, const struct barrier_wait *wait)
{
    struct known_loop loop = known_loop_under(advisor, &wait->place);
    return loop.source && loop_memory_bound_s(advisor, &loop) > wait->all_work_s / 2;
}

// Threads never get quite the same share of the memory's bandwidth, and no schedule changes that.
static bool is_memory_noise(struct advisor *advisor, const struct barrier_wait *wait)
{
    return is_small(wait) && has_equal_iterations(advisor, wait) && is_memory_bound(advisor, wait);
}

static bool may_span_nodes(const struct advisor *advisor)
{
    const struct summary *summary = advisor->summary;
    return summary->audit.placement.runs[summary->timing.ranks.items[0].run].numa_nodes > 1;
}

void prescribe_for_imbalance(struct advisor *advisor, const struct barrier_wait *wait,
                             struct finding *finding)
{
    const struct construct *loop = wait->loop;
    double threads = wait->cost->threads;
    struct schedule_change change = {.cost = wait->cost, .place = wait->place, .loop = loop};
    double chunk_s = choose_chunk(advisor, wait, &change);
    double cost_s = cost_of_dynamic_s(advisor, wait, chunk_s);
    bool is_dynamic = loop && loop->schedule == SCHEDULE_DYNAMIC;
    if (is_dynamic && !(change.chunk && loop->chunk_size > strtod(change.chunk, NULL))) {
        finding->remedy = "The schedule is dynamic already, so a few long iterations finish last. "
                          "If their order does not matter, start the longest first.";
        return;
    }
    if (!is_dynamic && wait->kind == FINDING_IMBALANCE &&
        (read_shares(wait).shape == SHAPE_JITTER || deals_in_turn(advisor, wait)))
        change.doubt = "the CPUs may be the cause, and not the work";
    else if (!is_dynamic && wait->kind == FINDING_IMBALANCE && has_equal_iterations(advisor, wait))
        change.doubt = "all iterations run the same code, so the cause is where the data lie, or "
                       "the CPUs";
    else if (!is_dynamic && may_span_nodes(advisor) && is_memory_bound(advisor, wait))
        change.doubt = "the loop waits for memory, and its iterations would leave the NUMA node "
                       "that holds their data";
    else if (is_small(wait))
        change.doubt = "moving data between the threads' caches can cost more than so small a wait";
    else if (chunk_s < fmax(LEAST_CHUNK_S, LEAST_CHUNK_A_THREAD_S * threads))
        change.doubt = "the loop is too short to pay for handing out chunks";
    else if (cost_s > wait->lost_s / 2)
        change.doubt = "handing out chunks and moving their data would cost most of the gain";
    prescribe_schedule(advisor, &change, finding);
    if (finding->basis == BASIS_ESTIMATE)
        finding->gain_s -= gain_from(wait->cost, cost_s);
}

static void prescribe(struct advisor *advisor, const struct barrier_wait *wait,
                      struct finding *finding)
{
    if (wait->directive == DIRECTIVE_SECTIONS || (wait->loop && wait->loop->kind == SITE_SECTIONS))
        finding->remedy = "The sections differ in length. Split the longest, if it has parts that "
                          "are independent.";
    else if (wait->loop || wait->directive == DIRECTIVE_LOOP || wait->directive == DIRECTIVE_NONE)
        prescribe_for_imbalance(advisor, wait, finding);
    else
        finding->remedy = "Divide the work among the threads by its cost. `ompscope threads` shows "
                          "each one's share.";
}

void advise_on_imbalance(struct advisor *advisor)
{
    VECTOR_EACH (wait, &advisor->barriers) {
        // Locks, the allocator and the kernel slow threads unequally, whatever their shares are.
        if (wait->kind != FINDING_IMBALANCE ||
            wait->gain_s < advisor_claimed_in(advisor, wait->cost) ||
            is_memory_noise(advisor, wait))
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
        advisor_report(advisor, wait->place, wait->cost, finding);
    }
}
