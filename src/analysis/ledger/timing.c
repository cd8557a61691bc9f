#include "analysis/ledger/timing.h"

#include "base/memory.h"
#include "profile/job.h"

#include <math.h>
#include <string.h>

// What a thread can wait for outside its process.
enum { FOR_MPI, FOR_DEVICE, OUTSIDE_COUNT };
static const enum thread_state outside_states[OUTSIDE_COUNT] = {STATE_MPI, STATE_DEVICE};

// What the threads of one process that take part add up to.
struct process_sums {
    double serial_work_s;
    struct outside_wait {
        double serial_s, region_s;
        double most_s; // Of one thread.
    } waits[OUTSIDE_COUNT];
};

// A run's facts, and the thread time that its processes lost outside regions and to those waits.
struct run_sums {
    struct account account;
    double lost_to_serial_s;
    double wait_s[OUTSIDE_COUNT], lost_to_wait_s[OUTSIDE_COUNT];
};

// The caller frees the result.
static struct process_sums *sum_threads(struct query *query)
{
    const struct profile *profile = query->profile;
    SCOPED(vector_deinit) group_list groups = {0};
    GROUP_FACTS(query_facts(query), &groups, {DIMENSION_THREAD, NULL},
                {DIMENSION_SITE, query_serial_or_parallel(query)});
    struct process_sums *sums = memory_zeroed(profile->processes.count, sizeof *sums);
    SCOPED(free_pointer)
    double(*waited_s)[OUTSIDE_COUNT] = memory_zeroed(profile->threads.count, sizeof *waited_s);
    VECTOR_EACH (group, &groups) {
        row_id thread = group->keys[0];
        if (!processes_take_part(&query->processes, query->filter, thread))
            continue;
        struct process_sums *sum = &sums[profile->threads.items[thread].process];
        bool in_region = group->keys[1] == IN_A_REGION;
        sum->serial_work_s += in_region ? 0 : group->account.useful_s;
        for (int kind = 0; kind < OUTSIDE_COUNT; kind++) {
            struct outside_wait *wait = &sum->waits[kind];
            double own_s = fmax(group->account.time_s[outside_states[kind]], 0);
            waited_s[thread][kind] += own_s;
            wait->most_s = fmax(wait->most_s, waited_s[thread][kind]);
            *(in_region ? &wait->region_s : &wait->serial_s) += own_s;
        }
    }
    return sums;
}

// The caller frees the result.
static struct run_sums *sum_runs(struct query *query)
{
    const struct profile *profile = query->profile;
    SCOPED(free_pointer) struct process_sums *sums = sum_threads(query);
    SCOPED(vector_deinit) group_list groups = {0};
    GROUP_FACTS(query_facts(query), &groups, {DIMENSION_PROCESS, NULL});
    struct run_sums *runs = memory_zeroed(profile->runs.count, sizeof *runs);
    VECTOR_EACH (group, &groups) {
        row_id id = group->keys[0];
        const struct process_role *role = query_role(query, id);
        const struct process_sums *sum = &sums[id];
        struct run_sums *run = &runs[profile->processes.items[id].run];
        account_add(&run->account, &group->account, 1);
        run->lost_to_serial_s +=
            query_span_of(query, id)->kept_threads * group->account.helper_s - sum->serial_work_s;
        if (!role->is_main)
            continue;
        double serial_s = fmax(group->account.own_serial_s, 0);
        for (int kind = 0; kind < OUTSIDE_COUNT; kind++) {
            const struct outside_wait *wait = &sum->waits[kind];
            double alone_s = fmin(wait->serial_s, serial_s);
            run->wait_s[kind] += wait->most_s * role->weight;
            run->lost_to_wait_s[kind] += role->kept_threads * alone_s + wait->region_s;
            serial_s -= alone_s;
        }
        run->lost_to_serial_s += role->kept_threads * serial_s;
    }
    return runs;
}

static void add_efficiencies(struct timing_figures *figures, const struct run_sums *sum)
{
    double whole_s = metric_value(&metric_capacity, &sum->account);
    if (!(whole_s > 0))
        return;
    figures->efficiency = fmin(metric_value(&metric_efficiency, &sum->account), 1);
    figures->useful_share = fmin(metric_value(&metric_useful_share, &sum->account), 1);
    double loss = 1 - figures->efficiency;
    figures->mpi_loss = fmin(sum->lost_to_wait_s[FOR_MPI] / whole_s, loss);
    loss -= figures->mpi_loss;
    figures->device_loss = fmin(sum->lost_to_wait_s[FOR_DEVICE] / whole_s, loss);
    loss -= figures->device_loss;
    figures->serial_loss = fmin(fmax(sum->lost_to_serial_s, 0) / whole_s, loss);
    figures->region_loss = loss - figures->serial_loss;
}

static struct timing_figures unmeasured(void)
{
#define AS_UNMEASURED(name, ...) .name = NAN,
    return (struct timing_figures){TIMING_FIGURES(AS_UNMEASURED)};
}

static struct timing_figures figures_of(const struct query *query, row_id lead,
                                        const struct run_sums *sum)
{
    struct timing_figures figures = unmeasured();
    figures.threads = query_span_of(query, lead)->kept_threads;
    figures.elapsed_s = metric_value(&metric_elapsed, &sum->account);
    if (!query_role(query, lead)->is_measured)
        return figures;
    figures.serial_s = metric_value(&metric_serial, &sum->account);
    figures.parallel_s = metric_value(&metric_parallel, &sum->account);
    figures.potential_gain_s = metric_value(&metric_run_gain, &sum->account);
    figures.mpi_s = sum->wait_s[FOR_MPI];
    figures.device_s = sum->wait_s[FOR_DEVICE];
    figures.outside_mpi_s = figures.elapsed_s - figures.mpi_s;
    // With states or stacks left out, what remains says nothing about how well the threads were
    // used.
    if (!(query->filter->parts & (FILTER_STATES | FILTER_STACKS)))
        add_efficiencies(&figures, sum);
    return figures;
}

// The mean is of the ranks that have the figure.
static void spread(const struct timing *timing, size_t offset, double *least, double *mean,
                   double *most)
{
    double sum = 0, count = 0;
    VECTOR_EACH (rank, &timing->ranks) {
        double value = *(const double *)((const char *)&rank->figures + offset);
        *least = fmin(*least, value);
        *most = fmax(*most, value);
        sum += isnan(value) ? 0 : value;
        count += !isnan(value);
    }
    *mean = count ? sum / count : NAN;
}

static int lower_rank_first(const void *left, const void *right)
{
    const struct rank_timing *a = left, *b = right;
    return a->rank != b->rank ? ORDER(a->rank, b->rank) : ORDER(a->run, b->run);
}

static void compare_ranks(struct timing *timing)
{
    VECTOR_SORT(&timing->ranks, lower_rank_first);
    timing->least = timing->most = unmeasured();
#define AS_SPREAD(name, ...)                                                                       \
    spread(timing, offsetof(struct timing_figures, name), &timing->least.name, &timing->mean.name, \
           &timing->most.name);
    TIMING_FIGURES(AS_SPREAD)
    VECTOR_EACH (rank, &timing->ranks)
        if (!timing->slowest && rank->figures.outside_mpi_s == timing->most.outside_mpi_s)
            timing->slowest = rank;
    timing->rank_balance = timing->mean.outside_mpi_s / timing->most.outside_mpi_s;
}

static int larger_loss_first(const void *left, const void *right)
{
    const struct loss *a = left, *b = right;
    return a->share != b->share ? ORDER(b->share, a->share) : strcmp(a->name, b->name);
}

// The threads' time in regions. The time before a thread was created is its team's loss as well.
static struct account time_in_regions(struct query *query)
{
    const int32_t *parts = query_serial_or_parallel(query);
    SCOPED(vector_deinit) group_list own = {0}, all = {0};
    GROUP_FACTS(query_facts(query), &own, {DIMENSION_SITE, parts},
                {DIMENSION_THREAD, query_counted_threads(query)});
    GROUP_FACTS(query_facts(query), &all, {DIMENSION_SITE, parts});
    struct account account = {0};
    VECTOR_EACH (group, &own)
        if (group->keys[0] == IN_A_REGION)
            account = group->account;
    VECTOR_EACH (group, &all)
        if (group->keys[0] == IN_A_REGION)
            account.time_s[STATE_CREATION] = group->account.time_s[STATE_CREATION];
    return account;
}

// What regions lost beyond their own states is threads that were in no team meanwhile.
static void list_losses(struct timing *timing, struct query *query)
{
    if (isnan(timing->mean.efficiency))
        return;
    double whole_s = 0, booked = 0;
    VECTOR_EACH (rank, &timing->ranks)
        if (query_role(query, rank->process)->is_measured)
            whole_s += rank->figures.threads * rank->figures.elapsed_s;
    struct account in_regions = time_in_regions(query);
    timing->region_overhead_s = metric_value(&metric_overhead, &in_regions);
    struct loss *losses = timing->losses, *machine = &losses[STATE_COUNT + 1];
    *machine = (struct loss){"machine wait", 0};
    for (int state = 0; state < STATE_COUNT; state++) {
        double share = state_is_loss(state) ? in_regions.time_s[state] / whole_s : 0;
        double preempted = fmin(account_lost_to_machine(&in_regions, state) / whole_s, share);
        losses[state] = (struct loss){thread_states[state].name, share - preempted};
        machine->share += preempted;
        booked += share;
    }
    losses[STATE_IDLE].name = "threads left out of teams";
    losses[STATE_IDLE].share += fmax(timing->mean.region_loss - booked, 0);
    losses[STATE_MPI] = (struct loss){"MPI", timing->mean.mpi_loss};
    losses[STATE_DEVICE] = (struct loss){"waiting for a device", timing->mean.device_loss};
    losses[STATE_COUNT] = (struct loss){"serial code", timing->mean.serial_loss};
    for (int part = 0; part < WORK_PART_COUNT; part++)
        machine[1 + part] = (struct loss){work_parts[part].title,
                                          fmax(timing->account.useful_part_s[part], 0) / whole_s};
    qsort(losses, LOSS_COUNT, sizeof *losses, larger_loss_first);
}

void timing_init(struct timing *timing, struct query *query)
{
    const struct profile *profile = query->profile;
    *timing = (struct timing){.complete = !job_lacks_ranks(profile), .estimated = query->estimated};
    SCOPED(free_pointer) struct run_sums *runs = sum_runs(query);
    VECTOR_EACH (run, &profile->runs) {
        timing->complete &= run->complete;
        if (!query_keeps_run(query, run))
            continue;
        row_id id = (row_id)(run - profile->runs.items), lead = run->lead_process;
        timing->estimated |= profile->processes.items[lead].method == PROCESS_SAMPLED;
        account_add(&timing->account, &runs[id].account, 1);
        VECTOR_PUSH(&timing->ranks,
                    (struct rank_timing){id, lead, run->rank, figures_of(query, lead, &runs[id])});
    }
    compare_ranks(timing);
    list_losses(timing, query);
}

void timing_deinit(struct timing *timing)
{
    vector_deinit(&timing->ranks);
}

bool job_lacks_ranks(const struct profile *profile)
{
    VECTOR_EACH (warning, &profile->warnings)
        if (warning_has_code(WARNING_FOLDER_MISSING_RANKS, warning->code))
            return true;
    return false;
}

double timing_share(const struct timing *timing, double time_s)
{
    return time_s / timing->mean.elapsed_s;
}
