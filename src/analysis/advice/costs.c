#include "analysis/advice/costs.h"

#include <math.h>

// Waits this short, or after this little work, are the barrier's own latency.
static const double LATENCY_S = 5e-6, BRIEF_PHASE_S = 50e-6;
// A preempted instance lasts at least about a scheduler's time slice.
static const double UNDISTURBED_S = 500e-6;
enum { MANY_INSTANCES = 200 };

// What a region's bookings say beyond its account, in thread-seconds.
struct extras {
    double nested_preempted_s;
    double most_held_s; // At one place, of any kind of lock.
};

bool is_lead_process(const struct profile *profile, row_id process)
{
    return profile->runs.items[profile->processes.items[process].run].lead_process == process;
}

double own_time_in(const struct account *account, enum thread_state state)
{
    return fmax(account->time_s[state] - account_lost_to_machine(account, state), 0);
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
    if (site == NO_ID ||
        !is_lead_process(ledger->profile, ledger->profile->sites.items[site].process))
        return NULL;
    return find_cost(costs, regions_find(&costs->regions, ledger, site));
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
    if (!is_lead_process(ledger->profile, region->process) || !(region->elapsed_s > 0) ||
        (region->level > 1 && !outer))
        return;
    const struct process_row *process = &ledger->profile->processes.items[region->process];
    double lifetime_s = (process->ended_s - process->began_s) *
                        filter_time_share(ledger->filter, process->began_s, process->ended_s);
    struct region_cost cost = {
        .region = region,
        .weight = outer ? outer->weight / outer->threads
                        : fmin(region->run_share * lifetime_s / region->elapsed_s, 1),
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
        VECTOR_EACH (region, &costs->regions.rows)
            if (region->level == level)
                add_row(costs, ledger, region);
    }
}

static void add_serial(struct costs *costs, const struct account *account)
{
    double weight = costs->regions.rank_weight;
    costs->serial_s += own_time_in(account, STATE_WORK) * weight;
    costs->serial_blocked_s += account->blocked_s[STATE_WORK] * weight;
    costs->serial_mpi_s += account->time_s[STATE_MPI] * weight;
    costs->machine_s += account->preempted_s[STATE_WORK] * weight;
}

static void read_bookings(struct costs *costs, const struct ledger *ledger, struct extras *extras)
{
    const struct profile *profile = ledger->profile;
    SCOPED(free_pointer) double *held_s = memory_zeroed(profile->sites.count, sizeof *held_s);
    VECTOR_EACH (booking, &ledger->bookings) {
        const struct ledger_row *row = booking->row;
        const struct site_row *site = &profile->sites.items[row->site];
        if (!ledger->counted[row->thread] || !is_lead_process(profile, site->process))
            continue;
        if (site->level == 0)
            add_serial(costs, &booking->account);
        struct region_cost *cost =
            find_cost(costs, regions_find(&costs->regions, ledger, row->site));
        if (!cost)
            continue;
        cost->nested_s += booking->nested_s * costs->regions.rank_weight;
        double sum_s = held_s[row->site] += row->held_s * booking->share;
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

// The share of the team's waiting that preemption cannot explain, even at its most harmful.
static double trusted_share(const struct region_cost *cost, const struct extras *extras)
{
    const struct account *account = &cost->region->account;
    struct account_totals totals = account_totals_of(account);
    double in_work_s = account->preempted_s[STATE_WORK] + extras->nested_preempted_s;
    double elsewhere_s = totals.preempted_s - account->preempted_s[STATE_WORK];
    double explained_s = (cost->threads - 1) * in_work_s + cost->threads * elsewhere_s;
    double lost_s = totals.wait_s - account->time_s[STATE_MPI] + totals.overhead_s;
    return lost_s > explained_s ? 1 - explained_s / lost_s : 0;
}

// How far the position with most of a state's time is ahead of the mean.
static double lead_in(const struct region_cost *cost, enum thread_state state)
{
    double most_s = 0;
    VECTOR_EACH (position, &cost->region->positions)
        most_s = fmax(most_s, own_time_in(position, state));
    return fmax(most_s - own_time_in(&cost->region->account, state) / cost->threads, 0);
}

// The region's time if all instances were like those too short to have been preempted.
static double undisturbed_elapsed(const struct region *region)
{
    double count = 0, total_s = 0;
    VECTOR_EACH (bucket, &region->durations.buckets) {
        count += bucket->to_s <= UNDISTURBED_S ? bucket->count : 0;
        total_s += bucket->to_s <= UNDISTURBED_S ? bucket->total_s : 0;
    }
    bool typical = count >= MANY_INSTANCES && count > 0.9 * region->durations.count;
    return typical ? total_s / count * region->instances : 0;
}

static double sum_of_losses(const struct region_cost *cost)
{
    double sum_s = 0;
    for (int kind = 0; kind < COST_KIND_COUNT; kind++)
        sum_s += cost->lost_s[kind];
    return sum_s;
}

// Time on a CPU in such a state is the thread's own doing; sleep may be for a preempted thread.
static double solitary_loss(const struct region_cost *cost, enum thread_state state, double trust)
{
    struct account_totals totals = account_totals_in(&cost->region->account, state);
    return (totals.on_cpu_s + trust * totals.blocked_s) / cost->threads;
}

static void charge_locks(struct region_cost *cost, const struct extras *extras, double steady_s)
{
    const struct account *account = &cost->region->account;
    double *lost_s = cost->lost_s;
    double queued_s =
        lost_s[COST_LOCKS] > 0 ? fmax(lost_s[COST_LOCKS], lead_in(cost, STATE_LOCK)) : 0;
    double moved_s = fmin(fmax(lost_s[COST_WAITING] - steady_s, 0), queued_s);
    lost_s[COST_WAITING] -= moved_s;
    lost_s[COST_LOCKS] += moved_s;

    // A place that takes one of many locks may be held by several threads at once.
    double unpreempted = cost->work_s > 0 ? cost->work_s / account->time_s[STATE_WORK] : 1;
    cost->held_s *= unpreempted;
    double proven_s =
        fmax(cost->held_s - cost->shared_s, fmin(extras->most_held_s * unpreempted - cost->shared_s,
                                                 own_time_in(account, STATE_LOCK) / cost->threads));
    if (proven_s > lost_s[COST_LOCKS] && account->time_s[STATE_LOCK] > 0) {
        lost_s[COST_WAITING] = fmax(lost_s[COST_WAITING] - (proven_s - lost_s[COST_LOCKS]), 0);
        lost_s[COST_LOCKS] = proven_s;
    }
}

static void charge_latency(struct region_cost *cost, double steady_s)
{
    double *lost_s = cost->lost_s;
    double unexplained_s = undisturbed_elapsed(cost->region) - cost->shared_s - sum_of_losses(cost);
    lost_s[COST_WAITING] += fmax(unexplained_s, 0);
    bool brief =
        cost->shared_s < BRIEF_PHASE_S * cost->phases && steady_s < lost_s[COST_WAITING] / 2;
    if (brief || lost_s[COST_WAITING] < LATENCY_S * cost->phases) {
        lost_s[COST_FORKING] += lost_s[COST_WAITING];
        lost_s[COST_WAITING] = 0;
    }
}

static void charge_profiler(struct region_cost *cost)
{
    double overhead_s = sum_of_losses(cost) - cost->lost_s[COST_WAITING];
    cost->profiler_s = fmin(cost->region->agent_cost_s / cost->threads, overhead_s);
    for (int kind = 0; kind < COST_KIND_COUNT && overhead_s > 0; kind++)
        if (kind != COST_WAITING)
            cost->lost_s[kind] *= 1 - cost->profiler_s / overhead_s;
}

static void split_region(struct region_cost *cost, const struct extras *extras)
{
    const double *time_s = cost->region->account.time_s;
    double *lost_s = cost->lost_s, trust = trusted_share(cost, extras);
    double each = trust / cost->threads;
    double waited_s = time_s[STATE_IMBALANCE] + time_s[STATE_TASK_WAIT];
    // A thread that has work while another has none proves a wait even if work is taken on demand.
    bool provable = extras->nested_preempted_s == 0 &&
                    (cost->shares_are_fixed || (cost->tasks > 0 && cost->tasks < cost->phases * 4));
    double steady_s = provable ? fmin(lead_in(cost, STATE_WORK), waited_s / cost->threads) : 0;

    lost_s[COST_WAITING] = fmax(waited_s * each, steady_s);
    lost_s[COST_LOCKS] = time_s[STATE_LOCK] * each;
    lost_s[COST_FORKING] = (time_s[STATE_CREATION] + time_s[STATE_OTHER]) * each;
    lost_s[COST_COMBINING] = (time_s[STATE_REDUCTION] + time_s[STATE_ATOMIC]) * each;
    lost_s[COST_SCHEDULING] = solitary_loss(cost, STATE_SCHEDULING, trust);
    lost_s[COST_TASKING] = solitary_loss(cost, STATE_TASKING, trust);
    charge_locks(cost, extras, steady_s);
    charge_latency(cost, steady_s);
    charge_profiler(cost);

    double losses_s = sum_of_losses(cost), own_s = cost->shared_s + losses_s;
    double floor_s = fmax(cost->shared_s, (cost->cpu_work_s - cost->nested_s) / cost->cpus);
    cost->recoverable = losses_s > 0 ? fmax(own_s - floor_s, 0) / losses_s : 0;
    cost->machine_s = fmax(cost->region->elapsed_s - cost->profiler_s - fmax(own_s, floor_s), 0);
}

static double cpus_of_a_rank(const struct summary *summary)
{
    row_id run = summary->timing.ranks.items[0].run;
    const struct machine_use *use = &summary->audit.placement.runs[run];
    double cpus = usable_cpus(&summary->ledger.profile->runs.items[run]);
    if (use->sharing_ranks > 1)
        cpus = fmin(cpus, (double)use->sharing_cpus / use->sharing_ranks);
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
    regions_init(&costs->regions, ledger, REGIONS_ACROSS_RANKS);
    regions_add_details(&costs->regions, ledger, (struct duration_limits){0});
    add_rows(costs, ledger);
    SCOPED(free_pointer) struct extras *extras = memory_zeroed(costs->rows.count, sizeof *extras);
    read_bookings(costs, ledger, extras);
    // Threads that each open their own teams run their serial code side by side.
    costs->serial_s = fmin(costs->serial_s, summary->timing.mean.serial_s);
    costs->serial_blocked_s = fmin(costs->serial_blocked_s, costs->serial_s);
    costs->machine_s = fmin(costs->machine_s, summary->timing.mean.serial_s - costs->serial_s);
    VECTOR_EACH (cost, &costs->rows) {
        split_region(cost, &extras[cost - costs->rows.items]);
        costs->machine_s += cost->machine_s * cost->weight;
        costs->profiler_s += cost->profiler_s * cost->weight;
    }
}

void costs_deinit(struct costs *costs)
{
    vector_deinit(&costs->rows);
    regions_deinit(&costs->regions);
}
