// Measures what a profiler costs a team, inside one run.
//
//     interruptions REGION_US SECONDS STRETCH_MS [PERF_CONTROL_FIFO]
//
// Two runs on a shared machine differ by more than a profiler costs. So this program switches the
// profiler's samples on and off, and compares neighbouring stretches. Its two threads do nothing in
// their regions except read the clock, so each knows of every moment at which it did not run.
//
// For each pair of stretches it prints what sampling added, as shares of the time: to the team's
// regions, to the gaps in either thread, and to those in the average thread. The last line has the
// seconds that a region takes beyond its work, and the parent process's share of a CPU.
#include "base/arch.h"

#include <fcntl.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 2, MOST_GAPS = 1 << 14 };

// No reading of the clock takes this long unless it is interrupted.
static const double LEAST_GAP_S = 1e-6;
// No sample takes this long. A region that is delayed by more has met another process's turn.
static const double LONGEST_DELAY_S = 400e-6;
// The same for a fork and join that no gap has lengthened.
static const double LONGEST_FORK_S = 10e-6;
// A profiler's first moments are unlike the rest.
static const double WARM_UP_S = 0.25;

static struct gap {
    uint64_t from, to;
} gaps[THREADS][MOST_GAPS];

static struct {
    _Alignas(128) size_t gaps;
    uint64_t work; // The last region's, with its gaps.
} found[THREADS];

static double second; // In ticks, as these are.
static uint64_t region_length, fork_ticks, forks;

// Shares of the regions' own length.
struct losses {
    double team, either, each;
};

static double ticks_per_second(void)
{
    double began = omp_get_wtime();
    uint64_t first = arch_counter();
    while (omp_get_wtime() - began < 0.02)
        ;
    return (double)(arch_counter() - first) / (omp_get_wtime() - began);
}

// Runs for the region's length, not counting gaps, as a fixed amount of work would.
static void work(void)
{
    int thread = omp_get_thread_num();
    uint64_t least_gap = (uint64_t)(LEAST_GAP_S * second), first = arch_counter(), last = first;
    for (uint64_t done = 0, now; done < region_length; last = now) {
        now = arch_counter();
        if (now - last < least_gap)
            done += now - last;
        else if (found[thread].gaps < MOST_GAPS)
            gaps[thread][found[thread].gaps++] = (struct gap){last, now};
    }
    found[thread].work = last - first;
}

static double ticks_in_gaps(int thread)
{
    uint64_t sum = 0;
    for (size_t at = 0; at < found[thread].gaps; at++)
        sum += gaps[thread][at].to - gaps[thread][at].from;
    return (double)sum;
}

static double ticks_in_gaps_of_both(void)
{
    uint64_t sum = 0;
    const struct gap *a = gaps[0], *b = gaps[1];
    while (a < gaps[0] + found[0].gaps && b < gaps[1] + found[1].gaps) {
        uint64_t from = a->from > b->from ? a->from : b->from, to = a->to < b->to ? a->to : b->to;
        sum += to > from ? to - from : 0;
        if (a->to < b->to)
            a++;
        else
            b++;
    }
    return (double)sum;
}

static double parent_cpu_s(void)
{
    clockid_t clock;
    struct timespec time = {0};
    if (clock_getcpuclockid(getppid(), &clock) == 0)
        clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

// Gives the region's ticks, or 0 and no gaps if another process has held it up.
static uint64_t run_region(void)
{
    size_t gaps_before[THREADS] = {found[0].gaps, found[1].gaps};
    uint64_t began = arch_counter();
#pragma omp parallel num_threads(THREADS)
    work();
    uint64_t elapsed = arch_counter() - began;
    uint64_t beyond_work =
        elapsed - (found[0].work > found[1].work ? found[0].work : found[1].work);
    if ((double)beyond_work < LONGEST_FORK_S * second) {
        fork_ticks += beyond_work;
        forks++;
    }
    if ((double)(elapsed - region_length) < LONGEST_DELAY_S * second)
        return elapsed;
    for (int thread = 0; thread < THREADS; thread++)
        found[thread].gaps = gaps_before[thread];
    return 0;
}

static struct losses run_stretch(double seconds)
{
    found[0].gaps = found[1].gaps = 0;
    double elapsed = 0, own = 0;
    while (own < seconds * second) {
        uint64_t ticks = run_region();
        elapsed += (double)ticks;
        own += ticks ? (double)region_length : 0;
    }
    double each = ticks_in_gaps(0) + ticks_in_gaps(1);
    return (struct losses){elapsed / own - 1, (each - ticks_in_gaps_of_both()) / own,
                           each / THREADS / own};
}

// A profiler inside the process samples by signals, and perhaps by perf events of its threads. The
// system call bypasses its wrappers. `perf record` takes commands through a pipe.
static void switch_sampling(bool on, int perf_control)
{
    const char *command = on ? "enable\n" : "disable\n";
    if (perf_control >= 0 && write(perf_control, command, strlen(command)) < 0)
        exit(1);
#pragma omp parallel num_threads(THREADS)
    {
        uint64_t signals = UINT64_MAX;
        prctl(on ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE);
        syscall(SYS_rt_sigprocmask, on ? SIG_UNBLOCK : SIG_BLOCK, &signals, NULL, sizeof signals);
    }
}

int main(int count, char **arguments)
{
    if (count < 4)
        return 2;
    second = ticks_per_second();
    region_length = (uint64_t)(strtod(arguments[1], NULL) * 1e-6 * second);
    double seconds = strtod(arguments[2], NULL), stretch_s = strtod(arguments[3], NULL) * 1e-3;
    int perf_control = count > 4 ? open(arguments[4], O_WRONLY) : -1;
    run_stretch(WARM_UP_S);
    double began_s = omp_get_wtime(), parent_s = parent_cpu_s();
    while (omp_get_wtime() - began_s < seconds) {
        struct losses losses[2];
        for (int on = 0; on < 2; on++) {
            switch_sampling(on, perf_control);
            // The first sample after a switch is out of step with the other thread's.
            run_stretch(on ? stretch_s / 2 : stretch_s / 8);
            losses[on] = run_stretch(stretch_s);
        }
        printf("%f %f %f\n", (1 + losses[1].team) / (1 + losses[0].team) - 1,
               losses[1].either - losses[0].either, losses[1].each - losses[0].each);
    }
    printf("%g %f\n", (double)fork_ticks / (double)forks / second,
           (parent_cpu_s() - parent_s) / (omp_get_wtime() - began_s));
    return 0;
}
