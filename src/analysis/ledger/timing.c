#include "analysis/ledger/timing.h"

#include "profile/job.h"

#include <math.h>
#include <string.h>

struct life_event {
    double time_s;
    int change;
    row_id process;
};

// Thread-seconds of one process's threads that count.
struct process_sums {
    double work_s, serial_work_s, mpi_s, serial_mpi_s;
    double most_mpi_s;  // Of one thread.
    double left_out_s;  // Elapsed in outermost regions that the filters left out.
    row_id serial_site; // NO_ID if the filters left it out.
};

static int earlier_first(const void *left, const void *right)
{
    const struct life_event *a = left, *b = right;
    return a->time_s != b->time_s ? ORDER(a->time_s, b->time_s) : ORDER(a->change, b->change);
}

int *most_threads_by_process(const struct ledger *ledger)
{
    const struct profile *profile = ledger->profile;
    SCOPED(vector_deinit) VECTOR(struct life_event) events = {0};
    VECTOR_EACH (thread, &profile->threads) {
        if (!ledger->counted[thread - profile->threads.items] ||
            !(filter_time_share(ledger->filter, thread->began_s, thread->ended_s) > 0))
            continue;
        VECTOR_PUSH(&events, (struct life_event){thread->began_s, 1, thread->process});
        VECTOR_PUSH(&events, (struct life_event){thread->ended_s, -1, thread->process});
    }
    VECTOR_SORT(&events, earlier_first);
    SCOPED(free_pointer) int *alive = memory_zeroed(profile->processes.count, sizeof *alive);
    int *most = memory_zeroed(profile->processes.count, sizeof *most);
    VECTOR_EACH (event, &events) {
        alive[event->process] += event->change;
        most[event->process] = GREATER(most[event->process], alive[event->process]);
    }
    return most;
}

static void sum_bookings(struct account *in_regions, const struct ledger *ledger,
                         struct process_sums *sums)
{
    const struct profile *profile = ledger->profile;
    SCOPED(free_pointer) double *mpi_s = memory_zeroed(profile->threads.count, sizeof *mpi_s);
    VECTOR_EACH (booking, &ledger->bookings) {
        row_id thread = booking->row->thread, process = profile->threads.items[thread].process;
        if (!ledger->counted[thread] ||
            profile->runs.items[profile->processes.items[process].run].lead_process != process)
            continue;
        const double *time_s = booking->account.time_s;
        struct process_sums *sum = &sums[process];

        sum->work_s += time_s[STATE_WORK];
        sum->mpi_s += time_s[STATE_MPI];
        mpi_s[thread] += time_s[STATE_MPI];
        sum->most_mpi_s = fmax(sum->most_mpi_s, mpi_s[thread]);
        if (profile->sites.items[booking->region].kind != SITE_SERIAL) {
            account_add(in_regions, &booking->account, 1);
            in_regions->time_s[STATE_CREATION] += booking->unborn_s;
            continue;
        }
        sum->serial_site = booking->region;
        sum->serial_work_s += time_s[STATE_WORK];
        sum->serial_mpi_s += time_s[STATE_MPI];
    }
}

static struct process_sums *sum_processes(struct account *in_regions, const struct ledger *ledger,
                                          const struct regions *regions)
{
    const struct profile *profile = ledger->profile;
    struct process_sums *sums = memory_zeroed(profile->processes.count, sizeof *sums);
    for (size_t process = 0; process < profile->processes.count; process++)
        sums[process].serial_site = NO_ID;
    sum_bookings(in_regions, ledger, sums);
    bool by_stacks = ledger->filter->parts & FILTER_STACKS;
    VECTOR_EACH (opening, &profile->openings) {
        const struct site_row *site = &profile->sites.items[opening->site];
        double share = ledger->region_shares[opening->site];
        double kept = regions_find(regions, ledger, opening->site) ? share : 0;
        if (site->level == 1)
            sums[site->process].left_out_s += opening->share_s * ((by_stacks ? 1 : share) - kept);
    }
    return sums;
}

static double serial_time(const struct ledger *ledger, const struct process_row *process,
                          const struct process_sums *sum, double parallel_s)
{
    if (sum->serial_site == NO_ID)
        return 0;
    double lifetime_s = process->ended_s - process->began_s;
    double regions_s = parallel_s + sum->left_out_s;
    if (ledger->filter->parts & FILTER_STACKS)
        return fmax(lifetime_s - regions_s, 0) * ledger->region_shares[sum->serial_site];
    double share = filter_time_share(ledger->filter, process->began_s, process->ended_s);
    return fmax(lifetime_s * share - regions_s, 0);
}

static void add_efficiencies(struct timing_figures *figures, const struct process_sums *sum)
{
    double threads = figures->threads, whole_s = threads * figures->elapsed_s;
    double serial_mpi_s = fmin(sum->serial_mpi_s, figures->serial_s);
    double mpi_s = threads * serial_mpi_s + sum->mpi_s - sum->serial_mpi_s;
    double serial_s = threads * (figures->serial_s - serial_mpi_s) - sum->serial_work_s;
    if (!(whole_s > 0))
        return;
    figures->efficiency = fmin(sum->work_s / whole_s, 1);
    double loss = 1 - figures->efficiency;
    figures->mpi_loss = fmin(mpi_s / whole_s, loss);
    figures->serial_loss = fmin(fmax(serial_s, 0) / whole_s, loss - figures->mpi_loss);
    figures->region_loss = loss - figures->mpi_loss - figures->serial_loss;
}

static struct timing_figures unmeasured(void)
{
#define AS_UNMEASURED(name, ...) .name = NAN,
    return (struct timing_figures){TIMING_FIGURES(AS_UNMEASURED)};
}

static struct timing_figures figures_of(const struct ledger *ledger, row_id id, int threads,
                                        const struct process_sums *sum,
                                        struct parallel_time parallel)
{
    const struct process_row *process = &ledger->profile->processes.items[id];
    struct timing_figures figures = unmeasured();
    figures.threads = threads;
    figures.elapsed_s = (process->ended_s - process->began_s) *
                        filter_time_share(ledger->filter, process->began_s, process->ended_s);
    if (!ledger->measured[id])
        return figures;
    figures.parallel_s = parallel.parallel_s;
    figures.serial_s = serial_time(ledger, process, sum, parallel.parallel_s);
    figures.elapsed_s = figures.serial_s + figures.parallel_s;
    figures.potential_gain_s = parallel.gain_s;
    figures.mpi_s = sum->most_mpi_s;
    figures.outside_mpi_s = figures.elapsed_s - figures.mpi_s;
    // With states or stacks left out, what remains says nothing about how well the threads were
    // used.
    if (!(ledger->filter->parts & (FILTER_STATES | FILTER_STACKS)))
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

// What regions lost beyond their own states is threads that were in no team meanwhile.
static void list_losses(struct timing *timing, const struct ledger *ledger,
                        const struct account *in_regions)
{
    double whole_s = 0, booked = 0;
    VECTOR_EACH (rank, &timing->ranks)
        if (ledger->measured[rank->process])
            whole_s += rank->figures.threads * rank->figures.elapsed_s;
    if (isnan(timing->mean.efficiency))
        return;
    struct loss *losses = timing->losses, *machine = &losses[STATE_COUNT + 1];
    *machine = (struct loss){"machine wait", 0};
    for (int state = 0; state < STATE_COUNT; state++) {
        double share = state_is_loss(state) ? in_regions->time_s[state] / whole_s : 0;
        double preempted = fmin(account_lost_to_machine(in_regions, state) / whole_s, share);
        losses[state] = (struct loss){thread_states[state].name, share - preempted};
        machine->share += preempted;
        booked += share;
    }
    losses[STATE_IDLE].name = "threads left out of teams";
    losses[STATE_IDLE].share += fmax(timing->mean.region_loss - booked, 0);
    losses[STATE_MPI] = (struct loss){"MPI", timing->mean.mpi_loss};
    losses[STATE_COUNT] = (struct loss){"serial code", timing->mean.serial_loss};
    qsort(losses, LOSS_COUNT, sizeof *losses, larger_loss_first);
}

static bool lead_is_alone(const struct profile *profile)
{
    double all_s = 0, others_s = 0;
    VECTOR_EACH (thread, &profile->threads) {
        row_id run = profile->processes.items[thread->process].run;
        all_s += thread->cpu_s;
        others_s += thread->process == profile->runs.items[run].lead_process ? 0 : thread->cpu_s;
    }
    return !(others_s > 0.05 * all_s);
}

void timing_init(struct timing *timing, const struct ledger *ledger, const struct regions *regions)
{
    const struct profile *profile = ledger->profile;
    *timing =
        (struct timing){.complete = !job_lacks_ranks(profile), .estimated = ledger->estimated};
    SCOPED(free_pointer) int *threads = most_threads_by_process(ledger);
    struct account in_regions = {0};
    SCOPED(free_pointer) struct process_sums *sums = sum_processes(&in_regions, ledger, regions);
    VECTOR_EACH (run, &profile->runs) {
        timing->complete &= run->complete;
        if (!ledger_keeps_run(ledger, run))
            continue;
        row_id lead = run->lead_process;
        timing->estimated |= profile->processes.items[lead].method == PROCESS_SAMPLED;
        VECTOR_PUSH(&timing->ranks,
                    (struct rank_timing){(row_id)(run - profile->runs.items), lead, run->rank,
                                         figures_of(ledger, lead, threads[lead], &sums[lead],
                                                    regions->by_process[lead])});
    }
    compare_ranks(timing);
    list_losses(timing, ledger, &in_regions);
    timing->lead_is_alone = lead_is_alone(profile);
}

void timing_deinit(struct timing *timing)
{
    vector_deinit(&timing->ranks);
}

bool job_lacks_ranks(const struct profile *profile)
{
    VECTOR_EACH (warning, &profile->warnings)
        if (strcmp(warning->code, JOB_WARNING "missing_ranks") == 0)
            return true;
    return false;
}

double timing_share(const struct timing *timing, double time_s)
{
    return time_s / timing->mean.elapsed_s;
}
