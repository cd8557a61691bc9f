#include "analysis/advice/costs.h"

#include "analysis/advice/hot_code.h"
#include "analysis/advice/split.h"
#include "analysis/code/estimates.h"
#include "protocol/arena.h"

#include <math.h>

static const double LEAST_COVERAGE = 0.85;
// The most serial time that calling the runtime adds to one instance of a region.
static const double FORK_COST_S = 1e-6;

double own_time_in(const struct account *account, enum thread_state state)
{
    return fmax(account->time_s[state] - account_lost_to_machine(account, state), 0);
}

double cost_spent_s(const struct region_cost *cost)
{
    return cost->region->elapsed_s * cost->weight + cost->fork_cost_s;
}

double cost_work_at(const struct region_cost *cost, size_t position)
{
    return own_time_in(&cost->region->positions.items[position], STATE_WORK);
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

const struct region_cost *costs_find(const struct costs *costs, const struct ledger *ledger,
                                     row_id site)
{
    if (site == NO_ID)
        return NULL;
    return find_cost(costs, regions_find(costs->regions, ledger, site));
}

static const struct region_cost *outer_cost(const struct costs *costs, const struct ledger *ledger,
                                            const struct region *region)
{
    return costs_find(costs, ledger, ledger->outer_regions[region->site]);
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

static void add_row(struct costs *costs, const struct ledger *ledger, const struct region *region)
{
    const struct region_cost *outer = outer_cost(costs, ledger, region);
    const struct account *account = &region->account;
    if (!(region->elapsed_s > 0) || (region->level > 1 && !outer))
        return;
    double run_s = ledger_span_of(ledger, region->process)->elapsed_s;
    struct region_cost cost = {
        .region = region,
        .weight = outer ? outer->weight / outer->threads
                        : fmin(region->run_share * run_s / region->elapsed_s, 1),
        .threads = region->smallest_team == region->team_size
                       ? GREATER(region->team_size, 1)
                       : fmax(account_totals_of(account).time_s / region->elapsed_s, 1),
        .cpus = outer ? outer->cpus / outer->threads : costs->cpus,
        .work_s = own_time_in(account, STATE_WORK),
        .cpu_work_s = account_totals_in(account, STATE_WORK).on_cpu_s,
    };
    cost.shared_s = (cost.work_s + account->time_s[STATE_MPI]) / cost.threads;
    read_constructs(&cost);
    if (region->level == 1)
        costs->threads = GREATER(costs->threads, region->team_size);
    VECTOR_PUSH(&costs->rows, cost);
}

static void add_rows(struct costs *costs, const struct ledger *ledger)
{
    size_t before = SIZE_MAX;
    for (int level = 1; costs->rows.count != before; level++) {
        before = costs->rows.count;
        VECTOR_EACH (region, &costs->regions->rows)
            if (region->level == level)
                add_row(costs, ledger, region);
    }
}

static void add_serial(struct costs *costs, const struct ledger *ledger,
                       const struct booking *booking)
{
    row_id process = ledger->profile->sites.items[booking->region].process;
    double weight = costs->regions->rank_weight * ledger->process_tree.processes[process].weight;
    struct account work = ledger_useful_work(ledger, booking);
    costs->serial_s += own_time_in(&work, STATE_WORK) * weight;
    costs->serial_blocked_s += work.blocked_s[STATE_WORK] * weight;
    costs->serial_mpi_s += booking->account.time_s[STATE_MPI] * weight;
    costs->machine_s += work.preempted_s[STATE_WORK] * weight;
}

static void read_bookings(struct costs *costs, const struct ledger *ledger, struct extras *extras)
{
    const struct profile *profile = ledger->profile;
    SCOPED(free_pointer) double *held_s = memory_zeroed(profile->sites.count, sizeof *held_s);
    VECTOR_EACH (booking, &ledger->bookings) {
        const struct ledger_row *row = booking->row;
        const struct site_row *site = &profile->sites.items[row->site];
        if (!ledger->counted[row->thread] || !ledger_is_main(ledger, site->process))
            continue;
        if (site->level == 0)
            add_serial(costs, ledger, booking);
        struct region_cost *cost =
            find_cost(costs, regions_find(costs->regions, ledger, row->site));
        if (!cost)
            continue;
        cost->nested_s += booking->nested_s * costs->regions->rank_weight;
        double sum_s = held_s[ledger->process_tree.first_sites[row->site]] +=
            row->held_s * booking->share;
        struct extras *extra = &extras[cost - costs->rows.items];
        extra->most_held_s = fmax(extra->most_held_s, sum_s);
        if (site->kind == SITE_CRITICAL || site->kind == SITE_ORDERED)
            cost->held_s = fmax(cost->held_s, sum_s);
    }
    VECTOR_EACH (cost, &costs->rows) {
        const struct region_cost *outer = outer_cost(costs, ledger, cost->region);
        if (outer)
            extras[outer - costs->rows.items].nested_preempted_s +=
                account_totals_of(&cost->region->account).preempted_s;
    }
}

// Returns the serial code's.
static struct amount read_samples(const struct costs *costs, struct summary *summary,
                                  struct extras *extras)
{
    struct ledger *ledger = &summary->ledger;
    double coverage = summary->audit.coverage;
    struct amount serial = {.value = coverage > LEAST_COVERAGE ? 0 : NAN};
    for (size_t at = 0; at < costs->rows.count; at++)
        extras[at].own_code = serial;
    VECTOR_EACH (sample, &ledger->profile->samples) {
        size_t id = sample - ledger->profile->samples.items;
        if (!sample_is_work(sample) || sample->kind == SAMPLE_BLOCKED ||
            !sample_is_in_own_code(ledger, sample))
            continue;
        double value_s = sample->weight * ledger->sample_shares[id] * costs->regions->rank_weight /
                         fmin(coverage, 1);
        struct amount amount = {.value = value_s, .variance = estimate_variance(sample, value_s)};
        const struct region_cost *cost = costs_find(costs, ledger, sample->site);
        if (cost)
            amount_add(&extras[cost - costs->rows.items].own_code, amount);
        else if (sample_is_serial_work(ledger, sample))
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
    struct ledger *ledger = &summary->ledger;
    double weight = costs->regions->rank_weight, unseen_s = costs->serial_blocked_s;
    VECTOR_EACH (sample, &ledger->profile->samples) {
        size_t id = sample - ledger->profile->samples.items;
        if (sample->kind == SAMPLE_BLOCKED && sample_is_serial_work(ledger, sample) &&
            sample_is_in_own_code(ledger, sample))
            unseen_s -= sample->weight * ledger->sample_shares[id] * weight;
    }
    double exempt_s = fmin(fmax(unseen_s, 0), summary->threads.total.preempted_s * weight);
    costs->serial_s -= exempt_s;
    costs->serial_blocked_s -= exempt_s;
    costs->machine_s += exempt_s;
}

static double cpus_of_a_rank(const struct summary *summary)
{
    row_id run = summary->timing.ranks.items[0].run;
    const struct machine_use *use = &summary->audit.placement.runs[run];
    double cpus = usable_cpus(&summary->ledger.profile->runs.items[run]);
    if (use->sharing_ranks > 1)
        cpus = fmin(cpus, (double)use->sharing_cpus / use->sharing_ranks);
    cpus /= summary->ledger.process_tree.runs[run].side_by_side;
    return cpus > 0 ? cpus : INFINITY;
}

const char *costs_obstacle(const struct summary *summary)
{
    const struct filter *filter = summary->ledger.filter;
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
    struct ledger *ledger = &summary->ledger;
    *costs = (struct costs){.elapsed_s = summary->timing.mean.elapsed_s};
    if (costs_obstacle(summary))
        return;
    costs->cpus = cpus_of_a_rank(summary);
    costs->regions = summary_detailed_regions(summary);
    add_rows(costs, ledger);
    SCOPED(free_pointer) struct extras *extras = memory_zeroed(costs->rows.count, sizeof *extras);
    read_bookings(costs, ledger, extras);
    VECTOR_EACH (rank, &summary->timing.ranks)
        costs->helpers_s +=
            fmin(ledger->process_tree.runs[rank->run].helpers_s, rank->figures.serial_s) /
            ledger->rank_count;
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
