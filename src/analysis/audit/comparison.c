#include "analysis/audit/comparison.h"

#include "analysis/audit/audit.h"
#include "base/units.h"
#include "query/samples.h"

const char *const difference_names[DIFFERENCE_COUNT] = {"untested", "noise", "real", "sampler"};

// A smaller difference is nothing to act on, however sure it is.
static const double LEAST_DIFFERENCE = 0.05;

struct thread_extremes {
    const struct compared_thread *least, *most;
    bool significant;
};

struct thread_amounts {
    struct amount part, whole;
};

static struct thread_amounts *weigh_function(struct query *query,
                                             const struct function_choice *function)
{
    const struct weights *weights = query_weights_by(query, MEASURE_CPU);
    const struct call_tree *tree = weights->tree;
    SCOPED(free_pointer) bool *inside = memory_zeroed(tree->nodes.count, sizeof *inside);
    VECTOR_EACH (node, &tree->nodes)
        inside[node - tree->nodes.items] = function_choice_has(function, tree, node->function) ||
                                           (node->caller != NO_ID && inside[node->caller]);
    struct thread_amounts *amounts = memory_zeroed(query->profile->threads.count, sizeof *amounts);
    VECTOR_EACH (weight, &weights->rows) {
        amount_add(&amounts[weight->thread].whole, weight->amount);
        if (inside[weight->node])
            amount_add(&amounts[weight->thread].part, weight->amount);
    }
    return amounts;
}

static void add_rows(struct comparison *comparison, struct query *query,
                     const struct threads *threads, const struct function_choice *function)
{
    SCOPED(free_pointer)
    struct thread_amounts *amounts = function ? weigh_function(query, function) : NULL;
    VECTOR_EACH (thread, &threads->rows) {
        const struct profile *profile = query->profile;
        const struct thread_amounts *own = amounts ? &amounts[thread->id] : NULL;
        if (!query->counted[thread->id] && !(own && own->part.value > 0))
            continue;
        struct compared_thread row = {thread, thread->tally.samples, thread->tally.sampled_s, 0,
                                      thread->cpu_s};
        if (own) {
            row.samples = own->part.samples;
            row.sampled_s = own->part.value;
            row.margin_s = amount_margin(own->part, own->whole);
            row.corrected_s = thread_is_missampled(query, thread)
                                  ? row.sampled_s * thread->cpu_s / thread->tally.sampled_s
                                  : row.sampled_s;
        }
        // Even a count of none is uncertain by about two samples.
        row_id run = profile->processes.items[thread->row->process].run;
        double period_s = fmax(1.0 / profile->runs.items[run].rate_hz,
                               thread->tally.sampled_s / fmax(thread->tally.samples, 1));
        row.margin_s = fmax(row.margin_s, 2 * period_s);
        VECTOR_PUSH(&comparison->rows, row);
    }
}

static double value_of(const struct compared_thread *row, bool corrected)
{
    return corrected ? row->corrected_s : row->sampled_s;
}

static struct thread_extremes range_of(const struct comparison *comparison, bool corrected)
{
    struct thread_extremes range = {comparison->rows.items, comparison->rows.items, false};
    VECTOR_EACH (row, &comparison->rows) {
        if (!(value_of(row, corrected) >= value_of(range.least, corrected)) &&
            !isnan(value_of(row, corrected)))
            range.least = row;
        if (!(value_of(row, corrected) <= value_of(range.most, corrected)) &&
            !isnan(value_of(row, corrected)))
            range.most = row;
    }
    // The extremes of many equal threads lie further apart than two do: this follows the 95% point
    // of the range of normal variables, relative to that of two.
    double widening = sqrt(1 + log((double)comparison->rows.count / 2));
    double most_s = value_of(range.most, corrected);
    double gap_s = most_s - value_of(range.least, corrected);
    range.significant = gap_s > LEAST_DIFFERENCE * most_s &&
                        gap_s > widening * hypot(range.least->margin_s, range.most->margin_s);
    return range;
}

// Why one thread had less CPU time than another.
static const char *cause_of(struct pool *pool, const struct thread_times *least,
                            const struct thread_times *most)
{
    double preempted_s = least->preempted_s - most->preempted_s;
    double blocked_s = least->blocked_s - most->blocked_s;
    double absent_s = most->lifetime_s - least->lifetime_s;
    if (preempted_s >= blocked_s && preempted_s >= absent_s)
        return pool_format(pool, "waited %s longer for a CPU, which is the machine's doing",
                           SECONDS_TEXT(preempted_s));
    if (blocked_s >= absent_s)
        return pool_format(pool, "was blocked for %s longer", SECONDS_TEXT(blocked_s));
    return pool_format(pool, "lived for %s less", SECONDS_TEXT(absent_s));
}

static const char *verdict_of(enum difference difference, struct pool *pool,
                              const struct threads *threads, struct thread_extremes range,
                              bool whole)
{
    bool corrected = difference == DIFFERENCE_REAL;
    const char *least = thread_label(threads, pool, range.least->thread);
    const char *ends = pool_format(pool, "%s on thread %s to %s on thread %s",
                                   SECONDS_TEXT(value_of(range.least, corrected)), least,
                                   SECONDS_TEXT(value_of(range.most, corrected)),
                                   thread_label(threads, pool, range.most->thread));
    if (difference == DIFFERENCE_NOISE)
        return pool_format(pool, "The threads' difference is within the noise: from %s.", ends);
    if (difference == DIFFERENCE_SAMPLER)
        return pool_format(pool,
                           "The threads' difference is the sampler's: samples range from %s, but "
                           "the kernel's clocks do not bear that out.",
                           ends);
    if (!whole)
        return pool_format(pool, "The threads' difference is real: from %s is more than chance.",
                           ends);
    return pool_format(pool,
                       "The threads' difference is real: the kernel counts from %s. Thread %s %s.",
                       ends, least, cause_of(pool, range.least->thread, range.most->thread));
}

void comparison_init(struct comparison *comparison, struct query *query,
                     const struct threads *threads, const struct function_choice *function)
{
    *comparison = (struct comparison){.verdict = "There are no two threads to compare."};
    add_rows(comparison, query, threads, function);
    if (comparison->rows.count < 2)
        return;
    struct thread_extremes sampled = range_of(comparison, false),
                           corrected = range_of(comparison, true);
    comparison->difference = corrected.significant ? DIFFERENCE_REAL
                             : sampled.significant ? DIFFERENCE_SAMPLER
                                                   : DIFFERENCE_NOISE;
    comparison->verdict = verdict_of(comparison->difference, &query->pool, threads,
                                     corrected.significant ? corrected : sampled, !function);
}

void comparison_deinit(struct comparison *comparison)
{
    vector_deinit(&comparison->rows);
}
