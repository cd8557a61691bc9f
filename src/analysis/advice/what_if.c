#include "analysis/advice/what_if.h"

#include "analysis/advice/costs.h"
#include "analysis/advice/hot_code.h"
#include "analysis/code/lookup.h"

#include <math.h>

enum { DEFAULT_MOST_THREADS = 64 };

enum limit { BY_NOTHING, BY_SERIAL, BY_WAITS, BY_LOCK, BY_SPAN, BY_PIECES, BY_FORKS, LIMIT_COUNT };

static const char *const limit_names[LIMIT_COUNT] = {"",
                                                     "serial code",
                                                     "imbalance",
                                                     "locks",
                                                     "the tasks' span",
                                                     "few iterations",
                                                     "forks and barriers"};

struct what_if_change {
    const bool *balanced_sites; // May be NULL.
    double parallelized_s;
};

struct forecast {
    double elapsed_s;
    double beyond_s[LIMIT_COUNT];
};

// What a region's loops take at least, since an iteration is not split. A loop whose length is a
// multiple of the team's size may have been cut to fit the team, and so sets no bound.
static double longest_pieces(const struct region_cost *cost)
{
    double sum_s = 0;
    VECTOR_EACH (construct, &cost->region->constructs) {
        double pieces = construct_pieces(construct, cost->threads);
        if (pieces >= 1 && fmod(round(pieces), round(cost->threads)) != 0)
            sum_s += own_time_in(&construct->account, STATE_WORK) / pieces;
    }
    return sum_s;
}

// The share of the recorded waits that is sure to be left. On a multiple of the recorded threads,
// each thread's part is split further, so the heaviest part keeps its lead. Any other count may
// happen to fit the work: three equal iterations keep one of two threads waiting, but none of
// three.
static double share_of_waits_left(const struct costs *costs, int threads)
{
    return threads % costs->threads == 0 ? (double)costs->threads / threads : 0;
}

static void add_region(struct forecast *forecast, const struct region_cost *cost, double threads,
                       double waits, bool balanced)
{
    const double *lost_s = cost->lost_s;
    double divisible_s =
        cost->work_s +
        (lost_s[COST_SCHEDULING] + lost_s[COST_TASKING] + lost_s[COST_LOCK_CALLS]) * cost->threads;
    double shared_s = divisible_s / threads;
    // A team smaller than the largest is taken to grow to the full count, as the best case.
    waits = fmin(waits, cost->threads / threads);
    double waiting_s = balanced ? 0 : lost_s[COST_WAITING] * waits;
    double locks_s = lost_s[COST_LOCKS] * waits;
    const double bounds_s[LIMIT_COUNT] = {
        [BY_LOCK] = fmax(cost->held_s, locks_s > waiting_s ? shared_s + waiting_s + locks_s : 0),
        [BY_WAITS] = shared_s + waiting_s + locks_s,
        [BY_SPAN] = cost->region->span_s,
        [BY_PIECES] = balanced ? 0 : longest_pieces(cost),
    };
    enum limit limit = BY_WAITS;
    for (enum limit other = BY_LOCK; other < LIMIT_COUNT; other++)
        limit = bounds_s[other] >= bounds_s[limit] ? other : limit;
    double forks_s = lost_s[COST_FORKING] + lost_s[COST_COMBINING];
    forecast->elapsed_s += (bounds_s[limit] + forks_s) * cost->weight;
    forecast->beyond_s[limit] += (bounds_s[limit] - shared_s) * cost->weight;
    forecast->beyond_s[BY_FORKS] += forks_s * cost->weight;
}

// MPI time is left out: it may all be waiting for other ranks, whose work shrinks too.
static struct forecast forecast_for(const struct costs *costs, int threads,
                                    struct what_if_change change)
{
    struct forecast forecast = {0};
    double serial_s =
        costs->serial_s + costs->serial_device_s + costs->helpers_s - change.parallelized_s;
    VECTOR_EACH (cost, &costs->rows) {
        if (cost->region->level != 1)
            continue;
        if (cost->region->team_size == 1 && costs->threads > 1)
            serial_s += cost->shared_s * cost->weight;
        else
            add_region(&forecast, cost, threads, share_of_waits_left(costs, threads),
                       change.balanced_sites && change.balanced_sites[cost->region->site]);
    }
    forecast.elapsed_s += serial_s + change.parallelized_s / threads;
    forecast.beyond_s[BY_SERIAL] = serial_s * (1 - 1.0 / threads);
    forecast.beyond_s[BY_NOTHING] = 0.03 * forecast.elapsed_s;
    return forecast;
}

static const char *main_limit(const struct forecast *forecast)
{
    enum limit main = BY_NOTHING;
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        main = forecast->beyond_s[limit] > forecast->beyond_s[main] ? limit : main;
    return limit_names[main];
}

static bool is_under(const struct call_tree *tree, const struct function_choice *choice,
                     int32_t node)
{
    for (; node != NO_ID; node = tree->nodes.items[node].caller)
        if (function_choice_has(choice, tree, tree->nodes.items[node].function))
            return true;
    return false;
}

static struct error *serial_share_of(struct query *query, const char *name, double *ret)
{
    const struct weights *weights = query_weights_by(query, MEASURE_TIME);
    SCOPED(function_choice_deinit) struct function_choice choice = {0};
    TRY(function_choice_init(&choice, weights, name));
    double all_s = 0, own_s = 0;
    VECTOR_EACH (weight, &weights->rows) {
        if (!weight_is_serial_work(query, weight))
            continue;
        all_s += weight->amount.value;
        if (is_under(weights->tree, &choice, weight->node))
            own_s += weight->amount.value;
    }
    if (!(own_s > 0))
        return error_format("%s has no time outside parallel regions; `ompscope top --region "
                            "serial` lists the functions that have",
                            name);
    *ret = own_s / all_s;
    return NULL;
}

static void choose_counts(struct what_if *what_if, const struct what_if_question *question)
{
    for (size_t at = 0; at < question->count; at++)
        VECTOR_ADD(&what_if->points)->threads = question->thread_counts[at];
    int recorded = what_if->recorded_threads, most = GREATER(DEFAULT_MOST_THREADS, 4 * recorded);
    if (question->count || what_if->oversubscribed)
        return;
    for (int threads = recorded; threads <= most; threads *= 2)
        VECTOR_ADD(&what_if->points)->threads = threads;
}

struct error *what_if_init(struct what_if *what_if, struct summary *summary,
                           const struct what_if_question *question)
{
    SCOPED(costs_deinit) struct costs costs;
    costs_init(&costs, summary, summary_detailed_regions(summary));
    *what_if = (struct what_if){.recorded_threads = costs.threads};
    // A thread that spins for one without a CPU seems to work, for as long as the scheduler likes.
    what_if->oversubscribed = costs.threads > ceil(costs.cpus);
    SCOPED(filter_release) struct filter *balanced = NULL;
    if (question->balanced)
        TRY(filter_create(summary->query.profile,
                          &(struct filter_options){.region = question->balanced}, &balanced));
    double share = 0;
    if (question->parallelized)
        TRY(serial_share_of(&summary->query, question->parallelized, &share));
    if (costs.threads == 0)
        return NULL;
    struct what_if_change change = {balanced ? balanced->sites : NULL, share * costs.serial_s};
    choose_counts(what_if, question);
    VECTOR_EACH (point, &what_if->points) {
        if (point->threads < costs.threads || what_if->oversubscribed) {
            *point = (struct what_if_point){point->threads, NAN, NAN, NAN, NAN, ""};
            continue;
        }
        struct forecast changed = forecast_for(&costs, point->threads, change);
        point->elapsed_s =
            forecast_for(&costs, point->threads, (struct what_if_change){0}).elapsed_s;
        point->speed_up = costs.elapsed_s / point->elapsed_s;
        point->changed_s = balanced || share > 0 ? changed.elapsed_s : NAN;
        point->changed_speed_up = costs.elapsed_s / point->changed_s;
        point->limit = main_limit(&changed);
    }
    return NULL;
}

void what_if_deinit(struct what_if *what_if)
{
    vector_deinit(&what_if->points);
}
