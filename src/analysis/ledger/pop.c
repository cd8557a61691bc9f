#include "analysis/ledger/pop.h"

#include "base/keyed.h"

#include <math.h>
#include <string.h>

// Thread time of all ranks, or of those on one host.
struct pop_sums {
    double threads;
    double outside_mpi_s;
    double work_s, serial_s, device_s;
    double longest_s, longest_outside_mpi_s; // Wall time, of one rank.
};

static void add_rank(struct pop_sums *sums, const struct timing_figures *rank)
{
    double whole_s = rank->threads * rank->elapsed_s;
    sums->threads += rank->threads;
    sums->outside_mpi_s += whole_s * (1 - rank->mpi_loss);
    sums->work_s += whole_s * rank->efficiency;
    sums->serial_s += whole_s * rank->serial_loss;
    sums->device_s += whole_s * rank->device_loss;
    sums->longest_s = fmax(sums->longest_s, rank->elapsed_s);
    sums->longest_outside_mpi_s =
        fmax(sums->longest_outside_mpi_s, rank->elapsed_s * (1 - rank->mpi_loss));
}

// Where there was nothing to use, nothing was lost.
static double efficiency_of(double used, double available)
{
    return available > 0 ? fmin(used / available, 1) : 1;
}

static void set_mpi(struct pop_efficiencies *pop, const struct pop_sums *all, double busiest_host_s)
{
    double mean_s = all->outside_mpi_s / all->threads;
    pop->mpi_parallel_efficiency = efficiency_of(mean_s, all->longest_s);
    pop->mpi_communication_efficiency = efficiency_of(all->longest_outside_mpi_s, all->longest_s);
    pop->mpi_load_balance = efficiency_of(mean_s, all->longest_outside_mpi_s);
    pop->mpi_load_balance_in = efficiency_of(busiest_host_s, all->longest_outside_mpi_s);
    pop->mpi_load_balance_out = efficiency_of(mean_s, busiest_host_s);
}

// What the regions lost beyond the runtime's overhead is waiting, of whatever kind.
static void set_openmp(struct pop_efficiencies *pop, const struct pop_sums *all, double overhead_s)
{
    double on_host_s = all->outside_mpi_s - all->device_s;
    double with_serial_s = all->work_s + all->serial_s;
    double with_waits_s = fmax(on_host_s - overhead_s, with_serial_s);
    pop->omp_parallel_efficiency = efficiency_of(all->work_s, on_host_s);
    pop->omp_serialization_efficiency = efficiency_of(all->work_s, with_serial_s);
    pop->omp_load_balance = efficiency_of(with_serial_s, with_waits_s);
    pop->omp_scheduling_efficiency = efficiency_of(with_waits_s, on_host_s);
}

struct pop_efficiencies pop_efficiencies_of(const struct profile *profile,
                                            const struct timing *timing)
{
#define AS_UNMEASURED(name, ...) .name = NAN,
    struct pop_efficiencies pop = {POP_EFFICIENCIES(AS_UNMEASURED)};
    struct pop_sums all = {0};
    KEYED(struct pop_sums) hosts = {0};
    VECTOR_EACH (rank, &timing->ranks) {
        if (isnan(rank->figures.efficiency))
            continue;
        const char *host = profile->runs.items[rank->run].host;
        add_rank(&all, &rank->figures);
        add_rank(UPSERT(&hosts.index, &hosts, host, strlen(host)), &rank->figures);
    }
    double busiest_host_s = 0;
    VECTOR_EACH (host, &hosts)
        busiest_host_s = fmax(busiest_host_s, host->outside_mpi_s / host->threads);
    KEYED_DEINIT(&hosts);
    if (!(all.threads > 0))
        return pop;
    pop.parallel_efficiency = efficiency_of(all.work_s, all.threads * all.longest_s);
    if (timing->ranks.count > 1 || timing->mean.mpi_s > 0)
        set_mpi(&pop, &all, busiest_host_s);
    if (all.device_s > 0)
        pop.device_offload_efficiency =
            efficiency_of(all.outside_mpi_s - all.device_s, all.outside_mpi_s);
    set_openmp(&pop, &all, timing->region_overhead_s);
    return pop;
}
