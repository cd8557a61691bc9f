// Checks whether the threads had their CPUs to themselves. If they waited for a CPU, the possible
// causes are tried from the most specific to the least, and the first that fits gives the warning
// and the setting that mends it.
#include "analysis/audit/checks.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

// Smaller shares than these are the everyday noise of a machine.
static const double LEAST_PREEMPTED = 0.1, LEAST_STOLEN = 0.05, LEAST_THROTTLED = 0.02;
static const double LEAST_DELAY_S = 0.05;

struct machine_check {
    struct auditor *auditor;
    const struct run_row *run;
    const struct machine_use *use;
    const struct timing_figures *figures;
    const char *observed; // How long the threads waited, as the start of a sentence.
};

static bool explain_by_quota(const struct machine_check *check)
{
    const struct run_row *run = check->run;
    if (!(run->throttled_s > LEAST_THROTTLED * run->elapsed_s &&
          run->throttled_s > LEAST_DELAY_S) ||
        isnan(run->quota_cpus))
        return false;
    auditor_report(check->auditor, WARNING_CPU_QUOTA,
                   "The cgroup's quota of %s CPU%s throttled the program for %s. Set "
                   "OMP_NUM_THREADS=%.0f, or raise the container's CPU limit.",
                   NUMBER_TEXT(run->quota_cpus), PLURAL(run->quota_cpus),
                   SECONDS_TEXT(run->throttled_s), fmax(floor(run->quota_cpus), 1));
    return true;
}

static bool explain_by_ranks(const struct machine_check *check)
{
    const struct machine_use *use = check->use;
    if (use->sharing_ranks < 2 || use->sharing_threads <= use->sharing_cpus)
        return false;
    if (use->sharing_cpus < use->host_cpus)
        auditor_report(
            check->auditor, WARNING_RANKS_SHARE_CORES,
            "%s: it is bound onto the same CPUs as rank %d, %d threads on %d of the "
            "host's %d. Give each rank its own: mpirun --map-by slot:PE=%d, or srun -c %d.",
            check->observed, use->other_rank, use->sharing_threads, use->sharing_cpus,
            use->host_cpus, use->team_threads, use->team_threads);
    else
        auditor_report(check->auditor, WARNING_RANKS_SHARE_CORES,
                       "%s: %d ranks with %d threads in all share the host's %d CPU%s. Start fewer "
                       "ranks on the host, or set OMP_NUM_THREADS=%d.",
                       check->observed, use->sharing_ranks, use->sharing_threads, use->sharing_cpus,
                       PLURAL(use->sharing_cpus),
                       GREATER(use->sharing_cpus / use->sharing_ranks, 1));
    return true;
}

static bool explain_by_binding(const struct machine_check *check)
{
    const struct machine_use *use = check->use;
    if (!use->team_cpus || use->team_cpus >= LESSER(use->team_threads, use->cpus))
        return false;
    auditor_report(check->auditor, WARNING_BOUND_TOGETHER,
                   "%s: its %d threads are bound to %d of the %d CPUs that it may use. Set "
                   "OMP_PLACES=cores OMP_PROC_BIND=spread.",
                   check->observed, use->team_threads, use->team_cpus, use->cpus);
    return true;
}

static bool has_nested_teams(const struct machine_check *check)
{
    const struct profile *profile = check->auditor->profile;
    VECTOR_EACH (stats, &profile->region_stats) {
        const struct site_row *site = &profile->sites.items[stats->site];
        if (site->process == check->run->lead_process && site->level > 1 && stats->team_size > 1)
            return true;
    }
    return false;
}

static bool explain_by_thread_count(const struct machine_check *check)
{
    const struct machine_use *use = check->use;
    if (use->team_threads <= use->cpus)
        return false;
    const char *runtime =
        check->auditor->profile->processes.items[check->run->lead_process].runtime;
    const char *remedy = pool_format(check->auditor->pool, "Set OMP_NUM_THREADS=%d", use->cpus);
    int processes =
        query_span_of(check->auditor->basis.query, check->run->lead_process)->side_by_side;
    if (processes > use->cpus)
        remedy =
            pool_format(check->auditor->pool,
                        "%d processes ran side by side: start at most %d, with OMP_NUM_THREADS=1",
                        processes, use->cpus);
    else if (processes > 1)
        remedy = pool_format(check->auditor->pool,
                             "%d processes ran side by side: set OMP_NUM_THREADS=%d", processes,
                             use->cpus / processes);
    else if (!*runtime)
        remedy = "Start fewer threads";
    else if (strchr(runtime, '+'))
        remedy = "Two OpenMP runtimes each keep a pool: link one, or set OMP_WAIT_POLICY=passive";
    else if (has_nested_teams(check))
        remedy = "Nested teams multiply: set OMP_MAX_ACTIVE_LEVELS=1";
    auditor_report(
        check->auditor, WARNING_TOO_MANY_THREADS, "%s: %d threads shared %d CPU%s. %s%s.",
        check->observed, use->team_threads, use->cpus, PLURAL(use->cpus), remedy,
        use->cpus < use->host_cpus ? ", or allow more CPUs (taskset, or the launcher's binding)"
                                   : "");
    return true;
}

static bool explain_by_second_pool(const struct machine_check *check)
{
    const struct machine_use *use = check->use;
    if (use->team_threads + use->other_threads <= use->cpus ||
        use->other_demand_s < use->team_preempted_s / 2)
        return false;
    auditor_report(check->auditor, WARNING_SECOND_POOL,
                   "%s: %d busy thread%s outside its OpenMP teams competed for the %d CPU%s. For a "
                   "BLAS library's own pool, set OPENBLAS_NUM_THREADS=1 or MKL_NUM_THREADS=1.",
                   check->observed, use->other_threads, PLURAL(use->other_threads), use->cpus,
                   PLURAL(use->cpus));
    return true;
}

static bool explain_by_other_processes(const struct machine_check *check)
{
    const struct machine_use *use = check->use;
    if (!(use->foreign_s >= use->team_preempted_s / 3))
        return false;
    auditor_report(
        check->auditor, WARNING_OTHER_PROCESSES,
        "%s: other processes%s took %s of these CPUs. Measure on a quiet machine, or use "
        "fewer threads.",
        check->observed,
        (size_t)check->run->rank_count > check->auditor->profile->runs.count
            ? ", perhaps the job's other ranks,"
            : "",
        SHARE_TEXT(use->foreign_share));
    return true;
}

static void explain_by_scheduler(const struct machine_check *check)
{
    auditor_report(check->auditor, WARNING_PREEMPTED,
                   "%s%s. Set OMP_PLACES=cores OMP_PROC_BIND=spread.", check->observed,
                   check->use->idle_cpus ? ", while other CPUs stood idle"
                                         : ", though there were enough");
}

static void check_preemption(struct machine_check *check)
{
    const struct machine_use *use = check->use;
    // What ompscope itself caused is a cost of measuring, and neither the machine's nor the
    // program's.
    double waited_s = use->team_preempted_s - use->behind_recorder_s - use->behind_setup_s;
    double share = waited_s / (use->team_cpu_s + waited_s);
    // Threads that mostly sleep may queue whenever they wake, and yet lose nothing that matters.
    double engaged_s = check->figures->serial_s + use->team_threads * check->figures->parallel_s;
    if (explain_by_quota(check) || waited_s < LEAST_PREEMPTED * engaged_s ||
        !(share >= LEAST_PREEMPTED) ||
        waited_s < fmax(LEAST_DELAY_S * use->team_threads, LEAST_PREEMPTED * check->run->elapsed_s))
        return;
    check->observed =
        pool_format(check->auditor->pool, "Threads waited for a CPU %s of the time they could run",
                    SHARE_TEXT(share));
    if (!explain_by_ranks(check) && !explain_by_binding(check) && !explain_by_thread_count(check) &&
        !explain_by_second_pool(check) && !explain_by_other_processes(check))
        explain_by_scheduler(check);
}

static void check_hardware(const struct machine_check *check)
{
    const struct machine_use *use = check->use;
    if (use->steal_share > LEAST_STOLEN && use->steal_s > LEAST_DELAY_S)
        auditor_report(check->auditor, WARNING_STEAL,
                       "The hypervisor gave %s of these CPUs' time to other machines. Measure on "
                       "dedicated cores.",
                       SHARE_TEXT(use->steal_share));
    if (use->shared_cores && use->idle_cores)
        auditor_report(check->auditor, WARNING_SHARED_CORES,
                       "Threads doubled up on %d core%s (SMT) while %d stood idle, which "
                       "makes their work slower. Set OMP_PLACES=cores OMP_PROC_BIND=spread.",
                       use->shared_cores, PLURAL(use->shared_cores), use->idle_cores);
    else if (use->shared_cores)
        auditor_report(check->auditor, WARNING_ALL_CORES_SHARED,
                       "%d threads ran on %d core%s, so their work was slower than alone. Compare "
                       "OMP_NUM_THREADS=%d OMP_PLACES=cores.",
                       use->team_threads, use->cores, PLURAL(use->cores), use->cores);
    if (use->roaming_threads && use->team_threads > 1)
        auditor_report(check->auditor, WARNING_NUMA_ROAMING,
                       "%d thread%s moved between NUMA nodes, away from the memory first touched "
                       "there. Set OMP_PLACES=cores OMP_PROC_BIND=spread.",
                       use->roaming_threads, PLURAL(use->roaming_threads));
}

void check_machine(struct auditor *auditor)
{
    VECTOR_EACH (rank, &auditor->basis.timing->ranks) {
        struct machine_check check = {auditor, &auditor->profile->runs.items[rank->run],
                                      &auditor->audit->placement.runs[rank->run], &rank->figures,
                                      ""};
        auditor->rank = rank->rank;
        check_preemption(&check);
        check_hardware(&check);
    }
}
