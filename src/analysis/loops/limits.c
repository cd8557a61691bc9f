#include "analysis/loops/limits.h"

#include "base/units.h"

#include <math.h>

#define AS_NAME(id, name) [LIMIT_##id] = #name,
const char *const loop_limit_names[LIMIT_COUNT] = {LOOP_LIMITS(AS_NAME)};

// Cores of the last ten years are within a factor of two of these, and the thresholds allow for it.
static const double CYCLE_S = 0.33e-9, INSTRUCTIONS_A_CYCLE = 3, ADD_CYCLES = 4, DIVIDE_CYCLES = 4;
static const double LEAST_LATENCY_CYCLES = 3;

// With fewer samples, the shares of a loop's time are noise.
enum { LEAST_SAMPLES = 8 };
// A loop with fewer iterations spends much of its time starting and ending.
enum { SHORT_TRIPS = 8 };
enum { MANY_INSTRUCTIONS = 40 }; // In an iteration.

// A cause with this share of a loop's time is its limit.
static const double MOST = 0.5, MUCH = 0.3;
// A loop is at a roof from this share on. Few mixes of loads and stores reach all of it.
static const double AT_ROOF = 0.6, AT_MEMORY_ROOF = 0.5;
// A loop that is faster than this share of a roof cannot have its data at that level.
static const double ABOVE_ROOF = 1.5;

static const char *const level_names[] = {"the L1 cache", "the L2 cache", "the L3 cache", "memory"};

struct trial {
    struct hot_loop *loop;
    const struct loop_row *row;
    const struct profile *profile;
    struct pool *pool;
};

// Gives the verdict in words if the limit fits, and else NULL.
typedef const char *limit_test(const struct trial *trial);

// The time of an iteration, without inner loops and calls.
static double own_iteration_s(const struct loop_row *row)
{
    return row->total_s > 0 ? row->iteration_s * row->self_s / row->total_s : NAN;
}

static double memory_share(const struct hot_loop *loop)
{
    return loop->row->memory_s / loop->row->self_s;
}

static double clamped(double share)
{
    return isnan(share) ? NAN : fmin(fmax(share, 0), 1);
}

double loop_stall_share(const struct hot_loop *loop)
{
    double per_cycle = loop->instructions_per_cycle;
    if (isnan(per_cycle))
        per_cycle = loop->row->instructions * CYCLE_S / own_iteration_s(loop->row);
    return clamped(1 - per_cycle / INSTRUCTIONS_A_CYCLE);
}

double loop_excess_share(const struct hot_loop *loop)
{
    const struct loop_row *row = loop->row;
    bool is_chained = row->dependence > DEPENDENCE_NONE_SEEN && !row->vector_bits;
    double chain_s = is_chained ? LEAST_LATENCY_CYCLES * CYCLE_S : 0;
    return fmin(loop_stall_share(loop), clamped(1 - chain_s / own_iteration_s(row)));
}

double loop_roof_share(const struct hot_loop *loop)
{
    return loop->roofs.level <= ROOF_MEMORY
               ? loop->traffic_per_s / loop->roofs.bytes_per_s[loop->roofs.level]
               : NAN;
}

double loop_intensity(const struct hot_loop *loop)
{
    return loop->traffic_per_s > 0 ? loop->flops_per_s / loop->traffic_per_s : NAN;
}

// Samples follow a division only while nothing slower is pending, so the divider's own time counts
// as well.
double loop_division_share(const struct hot_loop *loop)
{
    const struct loop_row *row = loop->row;
    double lanes =
        row->vector_bits && row->element_bytes ? row->vector_bits / 8.0 / row->element_bytes : 1;
    double busy_s = row->has_branches ? NAN : row->divides / lanes * DIVIDE_CYCLES * CYCLE_S;
    return clamped(fmax(row->divide_s / row->self_s, busy_s / own_iteration_s(row)));
}

const char *loop_access_name(const struct loop_access_row *access, const struct profile *profile,
                             struct pool *pool)
{
    if (*access->variable)
        return pool_format(pool, "`%s`", access->variable);
    int32_t line = frame_at(profile, access->location)->line;
    return line ? pool_format(pool, "the access at line %d", line) : "an access";
}

bool access_suits_interchange(const struct loop_access_row *access)
{
    return fabs(access->outer_stride_bytes) > 0 && fabs(access->outer_stride_bytes) < LINE_BYTES;
}

// The heaviest access of a kind, or NULL. `follows_s` gets the time after all of them.
static const struct loop_access_row *find_access(const struct hot_loop *loop,
                                                 bool (*fits)(const struct loop_access_row *),
                                                 double *follows_s)
{
    const struct loop_access_row *heaviest = NULL;
    *follows_s = 0;
    for (size_t at = 0; at < loop->access_count; at++)
        if (fits(&loop->accesses[at])) {
            heaviest = heaviest ? heaviest : &loop->accesses[at];
            *follows_s += loop->accesses[at].follows_s;
        }
    return heaviest;
}

static bool wastes_lines(const struct loop_access_row *access)
{
    double stride = fabs(access->stride_bytes);
    double used = access->bytes / (access->reads && access->writes ? 2 : 1);
    return access->pattern == ACCESS_STRIDED && stride >= LINE_BYTES / 2.0 && 4 * used <= stride &&
           2 * used <= LINE_BYTES;
}

static bool is_irregular(const struct loop_access_row *access)
{
    return access->pattern == ACCESS_IRREGULAR;
}

// Tests on where the time is.

static const char *test_inner_loops(const struct trial *trial)
{
    const struct loop_row *row = trial->row;
    double inner_s = row->total_s - row->self_s - row->call_s;
    return !row->is_innermost && inner_s > 0.8 * row->total_s
               ? "Its time is in the loops inside it."
               : NULL;
}

static const char *test_waiting(const struct trial *trial)
{
    return trial->loop->part_shares[PART_SPINNING] > MOST
               ? "It does no work, but waits for another thread."
               : NULL;
}

static const char *test_contended(const struct trial *trial)
{
    return trial->loop->part_shares[PART_CONTENDED] > MUCH
               ? "It waits for cache lines that other threads write; see `ompscope sharing`."
               : NULL;
}

static const char *test_library_math(const struct trial *trial)
{
    const struct loop_row *row = trial->row;
    double share = row->math_call_s / (row->self_s + row->call_s);
    return share > MOST
               ? pool_format(trial->pool, "%s of its time is in the math library, mostly in %s.",
                             SHARE_TEXT(share), row->callee)
               : NULL;
}

static const char *test_calls(const struct trial *trial)
{
    const struct loop_row *row = trial->row;
    double share = row->call_s / (row->self_s + row->call_s);
    return share > MOST
               ? pool_format(trial->pool, "%s of its time is in calls, mostly of %s.",
                             SHARE_TEXT(share), *row->callee ? row->callee : "unnamed code")
               : NULL;
}

static const char *test_evidence(const struct trial *trial)
{
    if (!trial->row->is_decoded)
        return "It has instructions that could not be decoded.";
    return trial->row->samples < LEAST_SAMPLES ? "It has too few samples to judge." : NULL;
}

// Tests on the code.

static const char *test_unoptimised(const struct trial *trial)
{
    return trial->profile->functions.items[trial->row->function].is_unoptimised
               ? "It was built without optimisation."
               : NULL;
}

static const char *test_atomic(const struct trial *trial)
{
    double share = trial->row->atomic_s / trial->row->self_s;
    return share > MUCH ? pool_format(trial->pool, "%s of its time follows atomic instructions.",
                                      SHARE_TEXT(share))
                        : NULL;
}

static const char *test_subnormal(const struct trial *trial)
{
    double share = trial->row->subnormal_s / trial->row->self_s;
    // Some processors handle them at full speed, in some instructions.
    if (!(share > MUCH) || loop_stall_share(trial->loop) < MOST)
        return NULL;
    return pool_format(trial->pool, "It computes on subnormal numbers for %s of its time.",
                       SHARE_TEXT(share));
}

// Tests on memory.

static bool may_miss_caches(const struct hot_loop *loop)
{
    return loop->roofs.level != ROOF_L1 && !(loop->row->trips < SHORT_TRIPS);
}

static const char *test_strided(const struct trial *trial)
{
    struct hot_loop *loop = trial->loop;
    double follows_s;
    const struct loop_access_row *access = find_access(loop, wastes_lines, &follows_s);
    if (!access || trial->row->trips < 2 * SHORT_TRIPS)
        return NULL;
    double stalls = loop_stall_share(loop);
    bool waits = isnan(stalls) ? follows_s > MOST * trial->row->self_s
                               : stalls > MOST && loop_division_share(loop) < MOST;
    // A stride of whole pages misses even with few lines, since they all fall into the same sets.
    if (!waits || !(may_miss_caches(loop) || fabs(access->stride_bytes) >= 4096))
        return NULL;
    loop->access = access;
    double used = access->bytes / (access->reads && access->writes ? 2 : 1);
    return pool_format(trial->pool,
                       "The stride of %s is %s bytes, so it uses only %s bytes of a %d-byte "
                       "cache line.",
                       loop_access_name(access, trial->profile, trial->pool),
                       COUNT_TEXT(fabs(access->stride_bytes)), COUNT_TEXT(used), LINE_BYTES);
}

static const char *describe_traffic(const struct trial *trial)
{
    const struct hot_loop *loop = trial->loop;
    return pool_format(trial->pool, "It streams %s from %s at %s, where %d thread%s can get %s.",
                       FIGURE_TEXT(BYTES, loop->footprint_bytes), level_names[loop->roofs.level],
                       FIGURE_TEXT(BYTE_RATE, loop->traffic_per_s), loop->threads,
                       PLURAL(loop->threads),
                       FIGURE_TEXT(BYTE_RATE, loop->roofs.bytes_per_s[loop->roofs.level]));
}

static bool is_at_roof(const struct hot_loop *loop)
{
    double share = loop_roof_share(loop);
    return share >= (loop->roofs.level == ROOF_MEMORY ? AT_MEMORY_ROOF : AT_ROOF) &&
           share <= ABOVE_ROOF;
}

static const char *test_bandwidth(const struct trial *trial)
{
    struct hot_loop *loop = trial->loop;
    if (loop->roofs.level != ROOF_MEMORY || !is_at_roof(loop))
        return NULL;
    loop->access = loop->accesses;
    return describe_traffic(trial);
}

static const char *test_irregular(const struct trial *trial)
{
    struct hot_loop *loop = trial->loop;
    double follows_s;
    const struct loop_access_row *access = find_access(loop, is_irregular, &follows_s);
    double share = follows_s / trial->row->self_s;
    // Loads that hit a cache also draw samples, so the loop must be slow as well. But they do not
    // draw most of them away from dozens of other instructions.
    double stalls = loop_stall_share(loop);
    if (isnan(stalls) && trial->row->instructions >= MANY_INSTRUCTIONS)
        stalls = share;
    if (!access || !(share > MUCH && stalls > 0.75))
        return NULL;
    loop->access = access;
    return pool_format(trial->pool,
                       "It waits for %s, whose address depends on loaded data: %s of its time "
                       "follows such accesses.",
                       loop_access_name(access, trial->profile, trial->pool), SHARE_TEXT(share));
}

static const char *test_cache_bandwidth(const struct trial *trial)
{
    return trial->loop->roofs.level < ROOF_MEMORY && is_at_roof(trial->loop)
               ? describe_traffic(trial)
               : NULL;
}

// Tests on arithmetic.

static const char *test_division(const struct trial *trial)
{
    double share = loop_division_share(trial->loop);
    return share > MOST
               ? pool_format(trial->pool, "Divisions or square roots take about %s of its time.",
                             SHARE_TEXT(share))
               : NULL;
}

static const char *test_short_trips(const struct trial *trial)
{
    const struct loop_row *row = trial->row;
    return row->is_innermost && row->trips < SHORT_TRIPS
               ? pool_format(
                     trial->pool,
                     "It ends after %s iterations on average, too few to pay for starting it.",
                     NUMBER_TEXT(row->trips))
               : NULL;
}

static const char *test_dependence(const struct trial *trial)
{
    const struct loop_row *row = trial->row;
    if ((row->dependence != DEPENDENCE_REGISTER && row->dependence != DEPENDENCE_MEMORY) ||
        loop_stall_share(trial->loop) < MUCH)
        return NULL;
    return pool_format(
        trial->pool, "Each iteration waits for a value that the one before %s%s.",
        row->dependence == DEPENDENCE_MEMORY ? "has stored" : "has computed",
        row->dependence_line ? pool_format(trial->pool, ", at line %d", row->dependence_line) : "");
}

// GCC keeps the order of a floating-point sum, and may still report the loop as vectorised.
static const char *test_scalar_reduction(const struct trial *trial)
{
    const struct loop_row *row = trial->row;
    return row->dependence == DEPENDENCE_SCALAR_REDUCTION &&
                   (isnan(row->iteration_s) ? memory_share(trial->loop) < MUCH
                                            : own_iteration_s(row) < 2 * ADD_CYCLES * CYCLE_S)
               ? "It loads vectors, but takes their elements into its reduction one at a time, and "
                 "each step waits for the last."
               : NULL;
}

static const char *test_scalar(const struct trial *trial)
{
    const struct hot_loop *loop = trial->loop;
    const struct loop_row *row = trial->row;
    bool is_reduction = row->dependence == DEPENDENCE_REDUCTION && row->is_floating;
    double stalls = loop_stall_share(loop), irregular_s;
    bool is_in_cache =
        !find_access(loop, is_irregular, &irregular_s) && loop->roofs.level < ROOF_MEMORY;
    // Otherwise something that is not known holds it up, and vectors might not help.
    bool is_busy = stalls <= (irregular_s > MOST * row->self_s ? MOST : 0.7) ||
                   (is_in_cache && (is_reduction || isnan(stalls))) ||
                   (isnan(stalls) && memory_share(loop) < MUCH);
    if (row->vector_bits || !row->is_innermost || !is_busy)
        return NULL;
    const char *text = "It works on one element at a time";
    if (loop->roofs.vector_bits)
        text = pool_format(trial->pool, "%s, on a processor with %d-bit vectors", text,
                           loop->roofs.vector_bits);
    const char *reason = *row->callee ? pool_format(trial->pool, " It calls %s.", row->callee)
                         : row->has_branches ? " It has branches."
                         : is_reduction      ? " Each step of its reduction waits for the last."
                                             : "";
    return pool_format(trial->pool, "%s.%s", text, reason);
}

static const char *test_compute(const struct trial *trial)
{
    const struct hot_loop *loop = trial->loop;
    double share = loop->flops_per_s / loop->roofs.flops_per_s;
    if (share > MUCH)
        return pool_format(trial->pool, "It reaches %s of the peak of %s.", SHARE_TEXT(share),
                           FIGURE_TEXT(FLOP_RATE, loop->roofs.flops_per_s));
    return loop_stall_share(loop) <= MOST
               ? pool_format(trial->pool,
                             "The core is kept busy by its %s instructions an iteration%s.",
                             NUMBER_TEXT(trial->row->instructions),
                             trial->row->vector_bits ? "" : ", most of them scalar")
               : NULL;
}

// What remains is at no roof, or has no known speed. Where its samples fall decides.

static const char *test_memory(const struct trial *trial)
{
    struct hot_loop *loop = trial->loop;
    bool is_beyond_caches = loop->roofs.level == ROOF_MEMORY;
    double irregular_s;
    double least_share = is_beyond_caches ? MUCH : isnan(loop_stall_share(loop)) ? 1 - MUCH : MOST;
    // Accesses that hit the nearest cache draw samples too.
    if (!loop->access_count || !(memory_share(loop) > least_share) ||
        (loop->roofs.level == ROOF_L1 && !find_access(loop, is_irregular, &irregular_s)))
        return NULL;
    loop->access = loop->accesses;
    const char *text = pool_format(
        trial->pool, "%s of its time follows loads and stores, most of all %s%s.",
        SHARE_TEXT(memory_share(loop)), loop_access_name(loop->access, trial->profile, trial->pool),
        is_irregular(loop->access) ? ", whose address depends on loaded data" : "");
    if (is_irregular(loop->access) || loop->roofs.level > ROOF_MEMORY)
        return text;
    text = pool_format(
        trial->pool, "%s Its %s of data %s %s", text, FIGURE_TEXT(BYTES, loop->footprint_bytes),
        is_beyond_caches ? "come from" : "would fit", level_names[loop->roofs.level]);
    double share = loop_roof_share(loop);
    return share < AT_ROOF ? pool_format(trial->pool, "%s, but it takes only %s of that bandwidth.",
                                         text, SHARE_TEXT(share))
                           : pool_format(trial->pool, "%s.", text);
}

static const char *test_latency(const struct trial *trial)
{
    const struct hot_loop *loop = trial->loop;
    double stalls = loop_stall_share(loop);
    if (isnan(stalls))
        return NULL;
    return pool_format(trial->pool,
                       "It stalls for about %s of its time, and seems not to wait for memory. So "
                       "its instructions wait for each other's results%s.",
                       SHARE_TEXT(stalls),
                       !trial->row->is_innermost
                           ? ", or for the mispredicted ends of its inner loops"
                       : trial->row->has_branches ? ", or for mispredicted branches"
                                                  : "");
}

static const char *test_undecided(const struct trial *trial)
{
    double share = memory_share(trial->loop);
    return share > MOST && trial->loop->roofs.level != ROOF_L1
               ? pool_format(trial->pool,
                             "%s of its time follows loads and stores, but the samples do not tell "
                             "whether it waits for them.",
                             SHARE_TEXT(share))
               : NULL;
}

static const char *explain_own_time(const struct trial *trial)
{
    const struct hot_loop *loop = trial->loop;
    const char *why = memory_share(loop) > MOST
                          ? "its data fit the L1 cache"
                          : pool_format(trial->pool, "%s of it follows loads and stores",
                                        SHARE_TEXT(memory_share(loop)));
    return pool_format(trial->pool,
                       "Its time goes to its own instructions, since %s. The samples "
                       "do not tell how fast it runs.",
                       why);
}

// Counters see stalls directly, where the other figures only suggest them.
static const char *with_counters(const struct trial *trial, const char *verdict)
{
    double per_cycle = trial->loop->instructions_per_cycle;
    return isnan(per_cycle)
               ? verdict
               : pool_format(trial->pool, "%s Counters show %.2f instructions a cycle.", verdict,
                             per_cycle);
}

void loop_find_limit(struct hot_loop *loop, const struct profile *profile, struct pool *pool)
{
    static const struct {
        enum loop_limit limit;
        limit_test *test;
    } tests[] = {
        {LIMIT_INNER_LOOPS, test_inner_loops}, {LIMIT_WAITING, test_waiting},
        {LIMIT_CONTENDED, test_contended},     {LIMIT_LIBRARY_MATH, test_library_math},
        {LIMIT_UNOPTIMISED, test_unoptimised}, {LIMIT_CALLS, test_calls},
        {LIMIT_UNKNOWN, test_evidence},        {LIMIT_ATOMIC, test_atomic},
        {LIMIT_SUBNORMAL, test_subnormal},     {LIMIT_STRIDED, test_strided},
        {LIMIT_BANDWIDTH, test_bandwidth},     {LIMIT_IRREGULAR, test_irregular},
        {LIMIT_DIVISION, test_division},       {LIMIT_SHORT_TRIPS, test_short_trips},
        {LIMIT_DEPENDENCE, test_dependence},   {LIMIT_CACHE_BANDWIDTH, test_cache_bandwidth},
        {LIMIT_SCALAR, test_scalar_reduction}, {LIMIT_SCALAR, test_scalar},
        {LIMIT_COMPUTE, test_compute},         {LIMIT_MEMORY, test_memory},
        {LIMIT_LATENCY, test_latency},         {LIMIT_UNKNOWN, test_undecided},
        {LIMIT_COMPUTE, explain_own_time},
    };
    struct trial trial = {loop, loop->row, profile, pool};
    const char *verdict = NULL;
    loop->access = NULL;
    for (size_t at = 0; !verdict; at++) {
        loop->limit = tests[at].limit;
        verdict = tests[at].test(&trial);
    }
    loop->verdict = with_counters(&trial, verdict);
}
