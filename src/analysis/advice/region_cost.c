#include "analysis/advice/region_cost.h"

// Passing a barrier takes about this long even if all threads arrive together.
static const double BARRIER_LATENCY_S = 5e-6;
// In a phase with less work than this, threads arrive apart mainly because they woke up apart.
static const double BRIEF_PHASE_S = 50e-6;
// A preempted thread gets a CPU again within about this time.
static const double TIME_SLICE_S = 10e-3;
// The runtime cannot hand out shorter tasks than this as fast as they end, so threads also wait.
static const double FINE_TASK_S = 10e-6;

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

const struct construct *heaviest_construct(const struct region *region, enum thread_state state)
{
    const struct construct *heaviest = NULL;
    VECTOR_EACH (construct, &region->constructs)
        if (own_time_in(&construct->account, state) >
            (heaviest ? own_time_in(&heaviest->account, state) : 0))
            heaviest = construct;
    return heaviest;
}

bool region_runs_on_tasks(const struct region_cost *cost)
{
    return cost->task_work_s > 0.2 * cost->work_s ||
           cost->lost_s[COST_TASKING] > 0.2 * cost->shared_s;
}

bool region_has_fine_tasks(const struct region_cost *cost)
{
    return region_runs_on_tasks(cost) && cost->work_s < FINE_TASK_S * cost->tasks;
}

static void read_constructs(struct region_cost *cost)
{
    cost->phases = cost->region->instances;
    VECTOR_EACH (construct, &cost->region->constructs) {
        const struct account *account = &construct->account;
        if (construct->kind == SITE_TASK) {
            cost->tasks += construct->entries;
            cost->task_work_s += own_time_in(account, STATE_WORK);
        } else if (construct->kind != SITE_REGION && construct->has_barrier) {
            cost->phases += construct->entries / cost->threads;
        }
        // Other kinds of place may take one of many locks, and so be held by several threads.
        if (construct->kind == SITE_CRITICAL || construct->kind == SITE_ORDERED)
            cost->held_s = fmax(cost->held_s, account->held_s);
    }

    // The holder is preempted as often as any other working thread.
    double all_work_s = cost->region->account.time_s[STATE_WORK];
    cost->held_s *= all_work_s > 0 ? cost->work_s / all_work_s : 1;
}

static enum cost_kind cost_kind_of(enum thread_state state)
{
    switch (state) {
    case STATE_IMBALANCE:
    case STATE_TASK_WAIT:
        return COST_WAITING;
    case STATE_LOCK:
        return COST_LOCKS;
    case STATE_SCHEDULING:
        return COST_SCHEDULING;
    case STATE_TASKING:
        return COST_TASKING;
    case STATE_REDUCTION:
    case STATE_ATOMIC:
        return COST_COMBINING;
    default:
        return COST_FORKING;
    }
}

static double sum_of_losses(const struct region_cost *cost)
{
    double sum_s = 0;
    for (int kind = 0; kind < COST_KIND_COUNT; kind++)
        sum_s += cost->lost_s[kind];
    return sum_s;
}

// The most of the region's potential gain that preemption can have caused. At worst, the whole team
// waits for each second that any of its threads has no CPU.
static double most_lost_to_preemption(const struct region_cost *cost, double nested_preempted_s)
{
    const struct account *account = &cost->region->account;
    const double *preempted_s = account->preempted_s;
    double working_s = preempted_s[STATE_WORK] + nested_preempted_s;
    double waiting_s = preempted_s[STATE_IMBALANCE] + preempted_s[STATE_TASK_WAIT];
    double elsewhere_s =
        metric_value(&metric_preempted, account) - preempted_s[STATE_WORK] - waiting_s;

    // A working thread's own time off its CPU is booked as work, so only the others' waits are
    // gain.
    double lost_s = working_s * (cost->threads - 1) / cost->threads + elsewhere_s;
    // A thread at a barrier needs no CPU until the barrier opens, and is then late by a time slice.
    // Among tasks it may miss work at any time.
    return lost_s + (cost->tasks > 0 ? waiting_s : fmin(waiting_s, TIME_SLICE_S * cost->phases));
}

// Whether each thread's work is settled in advance, so that none takes over from a preempted one.
static bool has_fixed_shares(const struct region *region)
{
    VECTOR_EACH (construct, &region->constructs)
        if (construct->schedule != SCHEDULE_STATIC && construct->chunks > 2 * construct->entries)
            return false;
    return !region->has_tasks && region->smallest_team == region->team_size;
}

// The waiting that unequal shares cause on any machine: the busiest thread's lead over the mean.
static double unequal_work_s(const struct region_cost *cost)
{
    double most_s = 0;
    for (size_t at = 0; at < cost->region->positions.count; at++)
        most_s = fmax(most_s, cost_work_at(cost, at));
    return has_fixed_shares(cost->region) ? fmax(most_s - cost->work_s / cost->threads, 0) : 0;
}

static void move_loss(struct region_cost *cost, enum cost_kind from, enum cost_kind to,
                      double most_s)
{
    double moved_s = fmin(cost->lost_s[from], fmax(most_s, 0));
    cost->lost_s[from] -= moved_s;
    cost->lost_s[to] += moved_s;
}

// Entering a static loop and adding a result to a reduction happen once in a phase, as the barrier
// does. Larger chunks or fewer updates would not save them; longer phases would.
static void move_fixed_costs_to_forking(struct region_cost *cost)
{
    double chunks = 0, merges = 0, most = 2 * cost->phases * cost->threads;
    VECTOR_EACH (construct, &cost->region->constructs) {
        chunks += fmax(construct->chunks, 0);
        if (construct->kind == SITE_REDUCTION || construct->kind == SITE_ATOMIC)
            merges += construct->entries;
    }
    if (chunks <= most)
        move_loss(cost, COST_SCHEDULING, COST_FORKING, INFINITY);
    if (merges <= most && cost->lost_s[COST_COMBINING] < BARRIER_LATENCY_S * cost->phases)
        move_loss(cost, COST_COMBINING, COST_FORKING, INFINITY);
}

static void move_symptoms_to_causes(struct region_cost *cost, double unequal_s)
{
    const double *lost_s = cost->lost_s;
    // The threads that leave a lock's queue first then wait at the barrier for those behind them,
    // for as long as those wait in the queue.
    move_loss(cost, COST_WAITING, COST_LOCKS,
              fmin(lost_s[COST_LOCKS], lost_s[COST_WAITING] - unequal_s));

    bool is_brief = cost->shared_s + lost_s[COST_LOCK_CALLS] < BRIEF_PHASE_S * cost->phases &&
                    unequal_s < lost_s[COST_WAITING] / 2;
    if (is_brief || lost_s[COST_WAITING] < BARRIER_LATENCY_S * cost->phases)
        move_loss(cost, COST_WAITING, COST_FORKING, INFINITY);
    if (is_brief)
        move_fixed_costs_to_forking(cost);
}

// Taking a free lock is booked as `other`. It grows with the work, and one thread would pay it too.
static void move_lock_calls(struct region_cost *cost)
{
    const struct account *account = &cost->region->account;
    double at_locks_s = 0;
    VECTOR_EACH (construct, &cost->region->constructs)
        at_locks_s += site_is_lock(construct->kind) ? construct->account.time_s[STATE_OTHER] : 0;
    if (at_locks_s > 0)
        move_loss(cost, COST_FORKING, COST_LOCK_CALLS,
                  (account->gain_s[STATE_OTHER] - cost->profiler_s) * at_locks_s /
                      account->time_s[STATE_OTHER]);
}

static void divide_gain(struct region_cost *cost, double nested_preempted_s)
{
    const struct account *account = &cost->region->account;
    double *lost_s = cost->lost_s;
    for (int state = 0; state < STATE_COUNT; state++)
        lost_s[cost_kind_of(state)] += account->gain_s[state];

    // The agent books its own cost as `other`.
    cost->profiler_s =
        fmin(cost->region->agent_cost_s / cost->threads, account->gain_s[STATE_OTHER]);
    lost_s[COST_FORKING] -= cost->profiler_s;
    move_lock_calls(cost);

    // No machine runs the region faster than its busiest thread works, or than its critical section
    // is held, so those losses are certain. With a busy loop on one of two CPUs, the contention in
    // examples/checksums.cpp, a third of its run, was otherwise put down to preemption entirely.
    // The work of nested regions is known only with their preemption.
    double unequal_s =
        nested_preempted_s > 0 ? 0 : fmin(unequal_work_s(cost), lost_s[COST_WAITING]);
    const double certain_s[COST_KIND_COUNT] = {
        [COST_WAITING] = unequal_s,
        [COST_LOCKS] = fmin(fmax(cost->held_s - cost->shared_s, 0), lost_s[COST_LOCKS]),
    };
    double doubtful_s = sum_of_losses(cost) - certain_s[COST_WAITING] - certain_s[COST_LOCKS];
    double preemption_s = fmin(most_lost_to_preemption(cost, nested_preempted_s), doubtful_s);
    for (int kind = 0; kind < COST_KIND_COUNT && preemption_s > 0; kind++)
        lost_s[kind] -= (lost_s[kind] - certain_s[kind]) * preemption_s / doubtful_s;

    move_symptoms_to_causes(cost, unequal_s);
}

// No remedy makes a region shorter than its CPUs need for the work.
static void limit_to_cpus(struct region_cost *cost)
{
    const struct account *account = &cost->region->account;
    double cpu_work_s = account_totals_in(account, STATE_WORK).on_cpu_s - account->nested_s;
    double least_s = fmax(cost->shared_s, cpu_work_s / cost->cpus);
    double losses_s = sum_of_losses(cost), unpreempted_s = cost->shared_s + losses_s;
    cost->recoverable = losses_s > 0 ? fmax(unpreempted_s - least_s, 0) / losses_s : 0;
    cost->machine_s =
        fmax(cost->region->elapsed_s - cost->profiler_s - fmax(unpreempted_s, least_s), 0);
}

struct region_cost region_cost_of(const struct region *region, const struct region_cost *outer,
                                  double cpus, double nested_preempted_s)
{
    const struct account *account = &region->account;
    struct region_cost cost = {
        .region = region,
        .weight = outer ? outer->weight / outer->threads
                        : fmin(account->parallel_s / region->elapsed_s, 1),
        .threads = region->smallest_team == region->team_size
                       ? GREATER(region->team_size, 1)
                       : fmax(metric_value(&metric_time, account) / region->elapsed_s, 1),
        .cpus = outer ? outer->cpus / outer->threads : cpus,
        .work_s = own_time_in(account, STATE_WORK),
    };
    cost.shared_s =
        (cost.work_s + account->time_s[STATE_MPI] + account->time_s[STATE_DEVICE]) / cost.threads;
    read_constructs(&cost);
    divide_gain(&cost, nested_preempted_s);
    limit_to_cpus(&cost);
    return cost;
}
