#include "analysis/advice/split.h"

#include <math.h>

// Waits this short, or after this little work, are the barrier's own latency.
static const double LATENCY_S = 5e-6, BRIEF_PHASE_S = 50e-6;
// A preempted instance lasts longer than the first; a thread gets its CPU back within the second.
static const double UNDISTURBED_S = 500e-6, TIME_SLICE_S = 10e-3;
// A region whose runtime calls cost less than this share of its work has too few to blur it.
static const double BLURRING_OVERHEAD = 0.05;
enum { MANY_INSTANCES = 200 };

// A waiting thread loses nothing with its CPU, unless work turns up for it meanwhile.
static double harm_of_preempted_waits(const struct region_cost *cost, double preempted_s,
                                      double machine_wait_s)
{
    double least_s = INFINITY, most_s = 0;
    for (size_t at = 0; at < cost->region->positions.count; at++) {
        least_s = fmin(least_s, cost_work_at(cost, at));
        most_s = fmax(most_s, cost_work_at(cost, at));
    }
    double missed_s = cost->tasks > 0 && most_s > 0 ? preempted_s * least_s / most_s : 0;
    double late_s = TIME_SLICE_S * cost->threads * cost->phases;
    return fmin(cost->threads * preempted_s, machine_wait_s + missed_s + late_s);
}

// The share of the team's waiting that preemption cannot explain, even at its most harmful.
static double trusted_share(const struct region_cost *cost, const struct extras *extras)
{
    const struct account *account = &cost->region->account;
    struct account_totals totals = account_totals_of(account);
    double preempted_s[GROUP_OVERHEAD + 1] = {[GROUP_WORK] = extras->nested_preempted_s};
    for (int state = 0; state < STATE_COUNT; state++)
        preempted_s[thread_states[state].group] += account->preempted_s[state];
    // A lock may be handed to a waiter that has no CPU, and then all wait for it.
    double in_locks_s = account->preempted_s[STATE_LOCK];
    double explained_s =
        (cost->threads - 1) * preempted_s[GROUP_WORK] +
        cost->threads * (preempted_s[GROUP_OVERHEAD] + in_locks_s) +
        harm_of_preempted_waits(cost, preempted_s[GROUP_WAIT] - in_locks_s, totals.machine_wait_s);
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

static void move_to_forking(struct region_cost *cost, enum cost_kind kind)
{
    cost->lost_s[COST_FORKING] += cost->lost_s[kind];
    cost->lost_s[kind] = 0;
}

// What a thread pays once a phase, to enter a static loop or to add its result to a reduction, is
// part of the cost of a brief phase.
static void charge_once_a_phase(struct region_cost *cost)
{
    double chunks = 0, merges = 0, most = 2 * cost->phases * cost->threads;
    VECTOR_EACH (construct, &cost->region->constructs) {
        chunks += fmax(construct->chunks, 0);
        if (construct->kind == SITE_REDUCTION || construct->kind == SITE_ATOMIC)
            merges += construct->entries;
    }
    if (chunks <= most)
        move_to_forking(cost, COST_SCHEDULING);
    if (merges <= most && cost->lost_s[COST_COMBINING] < LATENCY_S * cost->phases)
        move_to_forking(cost, COST_COMBINING);
}

static void charge_latency(struct region_cost *cost, double steady_s)
{
    double *lost_s = cost->lost_s;
    double unexplained_s = undisturbed_elapsed(cost->region) - cost->shared_s - sum_of_losses(cost);
    lost_s[COST_WAITING] += fmax(unexplained_s, 0);
    bool brief =
        cost->shared_s < BRIEF_PHASE_S * cost->phases && steady_s < lost_s[COST_WAITING] / 2;
    if (brief || lost_s[COST_WAITING] < LATENCY_S * cost->phases)
        move_to_forking(cost, COST_WAITING);
    if (brief)
        charge_once_a_phase(cost);
}

double own_time_in(const struct account *account, enum thread_state state)
{
    return fmax(account->time_s[state] - account_lost_to_machine(account, state), 0);
}

double cost_work_at(const struct region_cost *cost, size_t position)
{
    return own_time_in(&cost->region->positions.items[position], STATE_WORK);
}

double unsampled_work(double booked_s, struct amount own_code)
{
    double unseen_s = booked_s - own_code.value;
    return unseen_s > MARGIN_SIGMAS * sqrt(own_code.variance) ? unseen_s : 0;
}

// With millions of calls, the ledger's work has the edges of each in it; the samples see through.
static void charge_edges(struct region_cost *cost, const struct extras *extras)
{
    enum cost_kind largest = COST_LOCKS;
    for (enum cost_kind kind = COST_LOCKS; kind < COST_KIND_COUNT; kind++)
        largest = cost->lost_s[kind] > cost->lost_s[largest] ? kind : largest;
    double calls = 0;
    VECTOR_EACH (construct, &cost->region->constructs)
        calls += fmax(construct->entries, construct->chunks);
    double edges_s = fmin(unsampled_work(cost->cpu_work_s - cost->nested_s, extras->own_code),
                          LATENCY_S * calls);
    // The runtime's time is an estimate there, and may also have taken some of the work.
    double taken_s = extras->own_code.value - cost->cpu_work_s;
    if (taken_s > MARGIN_SIGMAS * sqrt(extras->own_code.variance))
        edges_s = -fmin(taken_s, cost->lost_s[largest] * cost->threads / 2);
    if (!(cost->lost_s[largest] > BLURRING_OVERHEAD * cost->shared_s && calls > 0))
        return;
    cost->task_work_s *= cost->work_s > 0 ? 1 - edges_s / cost->work_s : 1;
    cost->work_s -= edges_s;
    cost->cpu_work_s -= edges_s;
    cost->shared_s -= edges_s / cost->threads;
    cost->lost_s[largest] += edges_s / cost->threads;
}

static void charge_profiler(struct region_cost *cost)
{
    double overhead_s = sum_of_losses(cost) - cost->lost_s[COST_WAITING];
    cost->profiler_s = fmin(cost->region->agent_cost_s / cost->threads, overhead_s);
    for (int kind = 0; kind < COST_KIND_COUNT && overhead_s > 0; kind++)
        if (kind != COST_WAITING)
            cost->lost_s[kind] *= 1 - cost->profiler_s / overhead_s;
}

void split_region(struct region_cost *cost, const struct extras *extras)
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
    charge_edges(cost, extras);
    charge_profiler(cost);

    double losses_s = sum_of_losses(cost), own_s = cost->shared_s + losses_s;
    double floor_s = fmax(cost->shared_s, (cost->cpu_work_s - cost->nested_s) / cost->cpus);
    cost->recoverable = losses_s > 0 ? fmax(own_s - floor_s, 0) / losses_s : 0;
    cost->machine_s = fmax(cost->region->elapsed_s - cost->profiler_s - fmax(own_s, floor_s), 0);
}
