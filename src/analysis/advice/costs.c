#include "analysis/advice/costs.h"

#include "analysis/advice/hot_code.h"

const struct region_cost *costs_find(const struct costs *costs, row_id site)
{
    if (site == NO_ID)
        return NULL;
    const struct region *region = regions_find(costs->regions, site);
    VECTOR_EACH (cost, &costs->rows)
        if (cost->region == region)
            return cost;
    return NULL;
}

// By region row: the thread time that the regions directly inside it waited for a CPU. The caller
// frees the result.
static double *nested_preemption(const struct regions *regions, struct query *query)
{
    double *preempted_s = memory_zeroed(regions->rows.count, sizeof *preempted_s);
    VECTOR_EACH (region, &regions->rows) {
        row_id outer = query->processes.enclosing_regions[region->site];
        if (outer != NO_ID && regions->row_of_site[outer] != NO_ID)
            preempted_s[regions->row_of_site[outer]] +=
                metric_value(&metric_preempted, &region->account);
    }
    return preempted_s;
}

static void add_region(struct costs *costs, struct query *query, const struct region *region,
                       double nested_preempted_s)
{
    const struct region_cost *outer =
        costs_find(costs, query->processes.enclosing_regions[region->site]);
    if (!(region->elapsed_s > 0) || (region->level > 1 && !outer))
        return;
    struct region_cost cost = region_cost_of(region, outer, costs->cpus, nested_preempted_s);
    costs->machine_s += cost.machine_s * cost.weight;
    costs->profiler_s += cost.profiler_s * cost.weight;
    if (region->level == 1)
        costs->threads = GREATER(costs->threads, region->team_size);
    VECTOR_PUSH(&costs->rows, cost);
}

// A nested region's cost depends on that of the region around it, so this goes level by level.
static void add_regions(struct costs *costs, struct query *query)
{
    const struct regions *regions = costs->regions;
    SCOPED(free_pointer) double *nested_preempted_s = nested_preemption(regions, query);
    size_t before = SIZE_MAX;
    for (int level = 1; costs->rows.count != before; level++) {
        before = costs->rows.count;
        VECTOR_EACH (region, &regions->rows)
            if (region->level == level)
                add_region(costs, query, region, nested_preempted_s[region - regions->rows.items]);
    }
}

static void add_serial(struct costs *costs, struct summary *summary)
{
    struct query *query = &summary->query;
    double preempted_s = 0;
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
        costs->serial_device_s += account->time_s[STATE_DEVICE] * weight;
        preempted_s += account->useful_preempted_s * weight;
    }

    // Threads that each open their own teams run their serial code side by side, so their sum may
    // exceed the wall time.
    double wall_s = summary->timing.mean.serial_s;
    costs->helpers_s = fmin(summary->timing.account.helper_s / query->rank_count, wall_s);
    wall_s -= costs->helpers_s;
    costs->serial_s = fmin(costs->serial_s, wall_s);
    costs->serial_blocked_s = fmin(costs->serial_blocked_s, costs->serial_s);
    costs->machine_s += fmin(preempted_s, wall_s - costs->serial_s);
}

// While the runtime starts, binds or ends its threads, the main thread sleeps until each has had a
// CPU. Serial sleep that no sample places in the program's code is therefore the machine's, as far
// as threads were preempted.
static void discount_waits_for_new_threads(struct costs *costs, struct summary *summary)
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

void costs_init(struct costs *costs, struct summary *summary, const struct regions *regions)
{
    struct query *query = &summary->query;
    *costs = (struct costs){.elapsed_s = summary->timing.mean.elapsed_s};
    if (costs_obstacle(summary))
        return;
    costs->cpus = cpus_of_a_rank(summary);
    costs->regions = regions;
    add_regions(costs, query);
    add_serial(costs, summary);
    discount_waits_for_new_threads(costs, summary);
}

void costs_deinit(struct costs *costs)
{
    vector_deinit(&costs->rows);
}
