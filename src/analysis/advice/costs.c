#include "analysis/advice/costs.h"

#include "analysis/advice/hot_code.h"
#include "analysis/advice/split.h"
#include "protocol/arena.h"

#include <math.h>

static const double LEAST_COVERAGE = 0.85;
// The most serial time that calling the runtime adds to one instance of a region.
static const double FORK_COST_S = 1e-6;

double cost_spent_s(const struct region_cost *cost)
{
    return cost->region->elapsed_s * cost->weight + cost->fork_cost_s;
}

double construct_pieces(const struct construct *construct, double threads)
{
    double pieces = isnan(construct->iterations) ? construct->chunks : construct->iterations;
    return pieces * threads / construct->entries;
}

static struct region_cost *find_cost(const struct costs *costs, const struct region *region)
{
    VECTOR_EACH (cost, &costs->rows)
        if (cost->region == region)
            return cost;
    return NULL;
}

const struct region_cost *costs_find(const struct costs *costs, row_id site)
{
    if (site == NO_ID)
        return NULL;
    return find_cost(costs, regions_find(costs->regions, site));
}

static const struct region_cost *outer_cost(const struct costs *costs, struct query *query,
                                            const struct region *region)
{
    return costs_find(costs, query->processes.enclosing_regions[region->site]);
}

static void read_constructs(struct region_cost *cost)
{
    cost->phases = cost->region->instances;
    cost->shares_are_fixed = cost->region->smallest_team == cost->region->team_size;
    VECTOR_EACH (construct, &cost->region->constructs) {
        bool is_task = construct->kind == SITE_TASK;
        if (is_task) {
            cost->tasks += construct->entries;
            cost->task_work_s += own_time_in(&construct->account, STATE_WORK);
        } else if (construct->kind != SITE_REGION &&
                   construct->account.time_s[STATE_IMBALANCE] > 0) {
            cost->phases += construct->entries / cost->threads;
        }
        bool on_demand =
            construct->schedule != SCHEDULE_STATIC && construct->chunks > 2 * construct->entries;
        cost->shares_are_fixed &= !is_task && !on_demand;
    }
}

static void add_row(struct costs *costs, struct query *query, const struct region *region)
{
    const struct region_cost *outer = outer_cost(costs, query, region);
    const struct account *account = &region->account;
    if (!(region->elapsed_s > 0) || (region->level > 1 && !outer))
        return;
    struct region_cost cost = {
        .region = region,
        .weight = outer ? outer->weight / outer->threads
                        : fmin(account->parallel_s / region->elapsed_s, 1),
        .threads = region->smallest_team == region->team_size
                       ? GREATER(region->team_size, 1)
                       : fmax(account_totals_of(account).time_s / region->elapsed_s, 1),
        .cpus = outer ? outer->cpus / outer->threads : costs->cpus,
        .nested_s = account->nested_s,
        .work_s = own_time_in(account, STATE_WORK),
        .cpu_work_s = account_totals_in(account, STATE_WORK).on_cpu_s,
    };
    cost.shared_s = (cost.work_s + account->time_s[STATE_MPI]) / cost.threads;
    read_constructs(&cost);
    if (region->level == 1)
        costs->threads = GREATER(costs->threads, region->team_size);
    VECTOR_PUSH(&costs->rows, cost);
}

static void add_rows(struct costs *costs, struct query *query)
{
    size_t before = SIZE_MAX;
    for (int level = 1; costs->rows.count != before; level++) {
        before = costs->rows.count;
        VECTOR_EACH (region, &costs->regions->rows)
            if (region->level == level)
                add_row(costs, query, region);
    }
}

static void add_serial(struct costs *costs, struct query *query)
{
    SCOPED(vector_deinit) group_list groups = {0};
    GROUP_FACTS(query_facts(query), &groups, {DIMENSION_PROCESS, NULL},
                {DIMENSION_SITE, query_serial_or_parallel(query)},
                {DIMENSION_THREAD, query_counted_threads(query)});
    VECTOR_EACH (group, &groups) {
        const struct process_role *role = query_role(query, group->keys[0]);
        const struct account *account = &group->account;
        if (!role->is_main || group->keys[1] != IN_SERIAL_CODE)
            continue;
        double weight = costs->regions->rank_weight * role->weight;
        costs->serial_s += fmax(account->useful_s - account->useful_preempted_s, 0) * weight;
        costs->serial_blocked_s += account->useful_blocked_s * weight;
        costs->serial_mpi_s += account->time_s[STATE_MPI] * weight;
        costs->machine_s += account->useful_preempted_s * weight;
    }
}

static void read_holds_and_nesting(struct costs *costs, struct query *query, struct extras *extras)
{
    VECTOR_EACH (cost, &costs->rows) {
        struct extras *extra = &extras[cost - costs->rows.items];
        VECTOR_EACH (construct, &cost->region->constructs) {
            extra->most_held_s = fmax(extra->most_held_s, construct->account.held_s);
            if (construct->kind == SITE_CRITICAL || construct->kind == SITE_ORDERED)
                cost->held_s = fmax(cost->held_s, construct->account.held_s);
        }
        const struct region_cost *outer = outer_cost(costs, query, cost->region);
        if (outer)
            extras[outer - costs->rows.items].nested_preempted_s +=
                account_totals_of(&cost->region->account).preempted_s;
    }
}

// Returns the serial code's.
static struct amount read_samples(const struct costs *costs, struct summary *summary,
                                  struct extras *extras)
{
    struct query *query = &summary->query;
    double coverage = summary->audit.coverage;
    struct amount serial = {.value = coverage > LEAST_COVERAGE ? 0 : NAN};
    for (size_t at = 0; at < costs->rows.count; at++)
        extras[at].own_code = serial;
    const struct weights *weights = query_weights_by(query, MEASURE_CPU);
    double scale = costs->regions->rank_weight / fmin(coverage, 1);
    VECTOR_EACH (weight, &weights->rows) {
        if (!weight_is_work(weight) || !weight_is_in_own_code(query, weight))
            continue;
        struct amount amount = {.value = weight->amount.value * scale,
                                .variance = weight->amount.variance * scale * scale};
        const struct region_cost *cost = costs_find(costs, weight->site);
        if (cost)
            amount_add(&extras[cost - costs->rows.items].own_code, amount);
        else if (weight_is_serial_work(query, weight))
            amount_add(&serial, amount);
    }
    return serial;
}

// Between instances that follow each other closely, the time is the runtime's way in and out.
static void charge_fork_costs(struct costs *costs, struct amount serial_code)
{
    double unseen_s = unsampled_work(costs->serial_s - costs->serial_blocked_s, serial_code);
    VECTOR_EACH (cost, &costs->rows) {
        if (cost->region->level != 1 || !(cost->region->instances > 0 && cost->weight > 0))
            continue;
        cost->fork_cost_s = fmin(unseen_s, FORK_COST_S * cost->region->instances * cost->weight);
        unseen_s -= cost->fork_cost_s;
        costs->serial_s -= cost->fork_cost_s;
        costs->fork_cost_s += cost->fork_cost_s;
    }
}

// Starting, binding and ending a team keep its opener asleep until the threads get a CPU.
static void exempt_thread_upkeep(struct costs *costs, struct summary *summary)
{
    struct query *query = &summary->query;
    double each = costs->regions->rank_weight, unseen_s = costs->serial_blocked_s;
    const struct weights *weights = query_weights_by(query, MEASURE_BLOCKED);
    VECTOR_EACH (weight, &weights->rows)
        if (weight_is_serial_work(query, weight) && weight_is_in_own_code(query, weight))
            unseen_s -= weight->amount.value * each;
    double exempt_s = fmin(fmax(unseen_s, 0), summary->threads.total.preempted_s * each);
    costs->serial_s -= exempt_s;
    costs->serial_blocked_s -= exempt_s;
    costs->machine_s += exempt_s;
}

static double cpus_of_a_rank(const struct summary *summary)
{
    row_id run = summary->timing.ranks.items[0].run;
    const struct machine_use *use = &summary->audit.placement.runs[run];
    double cpus = usable_cpus(&summary->query.profile->runs.items[run]);
    if (use->sharing_ranks > 1)
        cpus = fmin(cpus, (double)use->sharing_cpus / use->sharing_ranks);
    cpus /= summary->query.processes.runs[run].side_by_side;
    return cpus > 0 ? cpus : INFINITY;
}

const char *costs_obstacle(const struct summary *summary)
{
    const struct filter *filter = summary->query.filter;
    const struct profile *profile = filter->profile;
    if (!summary->timing.ranks.count || isnan(summary->timing.mean.serial_s))
        return "The profile has no account of the OpenMP calls; `ompscope audit` says why.";
    bool partial = filter->parts & (FILTER_STATES | FILTER_STACKS);
    for (size_t id = 0; id < profile->threads.count; id++)
        partial |= !filter->threads[id] && filter->processes[profile->threads.items[id].process];
    return partial ? "Findings need whole teams: filter by region, rank or time only." : NULL;
}

void costs_init(struct costs *costs, struct summary *summary)
{
    struct query *query = &summary->query;
    *costs = (struct costs){.elapsed_s = summary->timing.mean.elapsed_s};
    if (costs_obstacle(summary))
        return;
    costs->cpus = cpus_of_a_rank(summary);
    costs->regions = summary_detailed_regions(summary);
    add_rows(costs, query);
    SCOPED(free_pointer) struct extras *extras = memory_zeroed(costs->rows.count, sizeof *extras);
    add_serial(costs, query);
    read_holds_and_nesting(costs, query, extras);
    costs->helpers_s =
        fmin(summary->timing.account.helper_s / query->rank_count, summary->timing.mean.serial_s);
    double own_serial_s = fmax(summary->timing.mean.serial_s - costs->helpers_s, 0);
    // Threads that each open their own teams run their serial code side by side.
    costs->serial_s = fmin(costs->serial_s, own_serial_s);
    costs->serial_blocked_s = fmin(costs->serial_blocked_s, costs->serial_s);
    costs->machine_s = fmin(costs->machine_s, own_serial_s - costs->serial_s);
    exempt_thread_upkeep(costs, summary);
    charge_fork_costs(costs, read_samples(costs, summary, extras));
    VECTOR_EACH (cost, &costs->rows) {
        split_region(cost, &extras[cost - costs->rows.items]);
        costs->machine_s += cost->machine_s * cost->weight;
        costs->profiler_s += cost->profiler_s * cost->weight;
    }
}

void costs_deinit(struct costs *costs)
{
    vector_deinit(&costs->rows);
}
