#include "analysis/ledger/timing.h"

#include "profile/job.h"

#include <math.h>
#include <string.h>

// Thread-seconds of one process's threads that count.
struct process_sums {
    int threads;
    double work_s, serial_work_s, mpi_s, serial_mpi_s;
    double most_mpi_s; // Of one thread.
    // Elapsed in outermost regions that the filters left out, for the process and for its run.
    struct parallel_time left_out;
    row_id serial_site; // NO_ID if the filters left it out.
};

// What a run's processes add up to. The first group is wall time, the second thread time.
struct run_sums {
    double parallel_s, left_out_s, gain_s, mpi_s;
    double serial_s, kept_serial_s; // Each process's own, and the part that the filters keep.

    double work_s, helper_work_s, lost_to_serial_s, lost_to_mpi_s;
    int threads;
    bool has_serial;
};

static void sum_bookings(struct timing *timing, struct account *in_regions,
                         const struct ledger *ledger, struct process_sums *sums)
{
    const struct profile *profile = ledger->profile;
    SCOPED(free_pointer) double *mpi_s = memory_zeroed(profile->threads.count, sizeof *mpi_s);
    VECTOR_EACH (booking, &ledger->bookings) {
        row_id thread = booking->row->thread;
        if (!ledger_takes_part(ledger, thread))
            continue;
        const double *time_s = booking->account.time_s;
        struct process_sums *sum = &sums[profile->threads.items[thread].process];
        struct account useful = ledger_useful_work(ledger, booking);
        account_add(&timing->useful_work, &useful, 1);

        sum->work_s += useful.time_s[STATE_WORK];
        sum->mpi_s += time_s[STATE_MPI];
        mpi_s[thread] += time_s[STATE_MPI];
        sum->most_mpi_s = fmax(sum->most_mpi_s, mpi_s[thread]);
        if (profile->sites.items[booking->region].kind != SITE_SERIAL) {
            account_add(in_regions, &booking->account, 1);
            in_regions->time_s[STATE_CREATION] += booking->absent_s;
            continue;
        }
        sum->serial_site = booking->region;
        sum->serial_work_s += useful.time_s[STATE_WORK];
        sum->serial_mpi_s += time_s[STATE_MPI];
    }
}

static struct process_sums *sum_processes(struct timing *timing, struct account *in_regions,
                                          const struct ledger *ledger,
                                          const struct regions *regions)
{
    const struct profile *profile = ledger->profile;
    SCOPED(free_pointer)
    int *threads = most_threads_by_process(profile, ledger->counted, ledger->filter);
    struct process_sums *sums = memory_zeroed(profile->processes.count, sizeof *sums);
    for (size_t process = 0; process < profile->processes.count; process++)
        sums[process] = (struct process_sums){.threads = threads[process], .serial_site = NO_ID};
    sum_bookings(timing, in_regions, ledger, sums);
    bool by_stacks = ledger->filter->parts & FILTER_STACKS;
    VECTOR_EACH (stats, &profile->region_stats) {
        const struct site_row *site = &profile->sites.items[stats->site];
        double share = ledger->region_shares[stats->site];
        double kept = regions_find(regions, ledger, stats->site) ? share : 0;
        double left_out_s =
            site->level == 1 ? stats->share_s * ((by_stacks ? 1 : share) - kept) : 0;
        sums[site->process].left_out.own_s += left_out_s;
        sums[site->process].left_out.parallel_s +=
            left_out_s * ledger->process_tree.region_weights[stats->site];
    }
    return sums;
}

// The time that is left of `elapsed_s` outside regions. Samples have already cut `regions_s` to
// --from and --to, unless stacks are filtered too; then they do it for the rest as well.
static double time_outside_regions(const struct ledger *ledger, double began_s, double ended_s,
                                   double regions_s)
{
    bool by_stacks = ledger->filter->parts & FILTER_STACKS;
    double share = by_stacks ? 1 : filter_time_share(ledger->filter, began_s, ended_s);
    return fmax((ended_s - began_s) * share - regions_s, 0);
}

static void add_process(struct run_sums *run, const struct ledger *ledger, row_id id,
                        const struct process_sums *sum, struct parallel_time parallel)
{
    const struct process_row *row = &ledger->profile->processes.items[id];
    const struct process_role *process = &ledger->process_tree.processes[id];
    bool has_serial = sum->serial_site != NO_ID;
    double serial_s = process->own_s;
    if (process->is_main)
        serial_s = time_outside_regions(ledger, row->began_s, row->ended_s,
                                        parallel.own_s + sum->left_out.own_s + process->waiting_s);
    run->has_serial |= has_serial;
    run->serial_s += serial_s;
    run->kept_serial_s += has_serial ? serial_s * ledger->region_shares[sum->serial_site] : 0;
    if (!process->is_main) {
        run->helper_work_s += sum->work_s;
        return;
    }
    run->threads = GREATER(run->threads, sum->threads);
    run->parallel_s += parallel.parallel_s;
    run->left_out_s += sum->left_out.parallel_s;
    run->gain_s += parallel.gain_s;
    run->mpi_s += sum->most_mpi_s * process->weight;
    run->work_s += sum->work_s;
    serial_s = has_serial ? serial_s : 0;
    double serial_mpi_s = fmin(sum->serial_mpi_s, serial_s);
    run->lost_to_mpi_s += sum->threads * serial_mpi_s + sum->mpi_s - sum->serial_mpi_s;
    run->lost_to_serial_s += sum->threads * (serial_s - serial_mpi_s) - sum->serial_work_s;
}

static void add_efficiencies(struct timing_figures *figures, const struct run_sums *sum,
                             double helpers_s)
{
    double whole_s = figures->threads * figures->elapsed_s;
    if (!(whole_s > 0))
        return;
    double helper_work_s = fmin(sum->helper_work_s, figures->threads * helpers_s);
    double serial_s = sum->lost_to_serial_s + figures->threads * helpers_s - helper_work_s;
    figures->efficiency = fmin((sum->work_s + helper_work_s) / whole_s, 1);
    double loss = 1 - figures->efficiency;
    figures->mpi_loss = fmin(sum->lost_to_mpi_s / whole_s, loss);
    figures->serial_loss = fmin(fmax(serial_s, 0) / whole_s, loss - figures->mpi_loss);
    figures->region_loss = loss - figures->mpi_loss - figures->serial_loss;
}

static struct timing_figures unmeasured(void)
{
#define AS_UNMEASURED(name, ...) .name = NAN,
    return (struct timing_figures){TIMING_FIGURES(AS_UNMEASURED)};
}

static double serial_time(const struct ledger *ledger, const struct run_span *run,
                          const struct run_sums *sum)
{
    if (!sum->has_serial)
        return 0;
    double serial_s =
        time_outside_regions(ledger, run->began_s, run->ended_s, sum->parallel_s + sum->left_out_s);
    if (!(ledger->filter->parts & FILTER_STACKS))
        return serial_s;
    return sum->serial_s > 0 ? serial_s * sum->kept_serial_s / sum->serial_s : 0;
}

static struct timing_figures figures_of(const struct ledger *ledger, row_id lead,
                                        const struct run_sums *sum)
{
    const struct run_span *run = ledger_span_of(ledger, lead);
    struct timing_figures figures = unmeasured();
    // Where --thread leaves part of each team, the teams that ran side by side shrink alike.
    double kept = fmin((double)sum->threads / ledger->process_tree.processes[lead].threads, 1);
    figures.threads = fmax(sum->threads, round(run->side_by_side_threads * kept));
    // A range of time may hold helpers alone. The teams' threads are idle then, as in the whole
    // run.
    if (!sum->threads && run->helpers_s > 0)
        figures.threads = ledger->process_tree.processes[lead].threads;
    figures.elapsed_s = run->elapsed_s;
    if (!ledger->measured[lead])
        return figures;
    // How far the regions of several processes overlap is an estimate, but the run's length is not.
    figures.parallel_s =
        run->side_by_side > 1 ? fmin(sum->parallel_s, run->elapsed_s) : sum->parallel_s;
    figures.serial_s = serial_time(ledger, run, sum);
    figures.elapsed_s = figures.serial_s + figures.parallel_s;
    figures.potential_gain_s = sum->gain_s;
    figures.mpi_s = sum->mpi_s;
    figures.outside_mpi_s = figures.elapsed_s - figures.mpi_s;
    // With states or stacks left out, what remains says nothing about how well the threads were
    // used.
    if (!(ledger->filter->parts & (FILTER_STATES | FILTER_STACKS)))
        add_efficiencies(&figures, sum, fmin(run->helpers_s, figures.serial_s));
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

void timing_init(struct timing *timing, const struct ledger *ledger, const struct regions *regions)
{
    const struct profile *profile = ledger->profile;
    *timing =
        (struct timing){.complete = !job_lacks_ranks(profile), .estimated = ledger->estimated};
    struct account in_regions = {0};
    SCOPED(free_pointer)
    struct process_sums *sums = sum_processes(timing, &in_regions, ledger, regions);
    SCOPED(free_pointer) struct run_sums *runs = memory_zeroed(profile->runs.count, sizeof *runs);
    for (row_id id = 0; (size_t)id < profile->processes.count; id++)
        add_process(&runs[profile->processes.items[id].run], ledger, id, &sums[id],
                    regions->by_process[id]);
    VECTOR_EACH (run, &profile->runs) {
        timing->complete &= run->complete;
        if (!ledger_keeps_run(ledger, run))
            continue;
        row_id id = (row_id)(run - profile->runs.items), lead = run->lead_process;
        timing->estimated |= profile->processes.items[lead].method == PROCESS_SAMPLED;
        VECTOR_PUSH(&timing->ranks,
                    (struct rank_timing){id, lead, run->rank, figures_of(ledger, lead, &runs[id])});
    }
    compare_ranks(timing);
    list_losses(timing, ledger, &in_regions);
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
