// Measures what a profiler costs a team, inside one run: `interruptions REGION_US SECONDS`.
//
// Two runs on a shared machine differ by more than a profiler costs. But here two threads do
// nothing in their regions except read the clock, so each knows of every moment at which it did not
// run. The program prints the shares of the time that were lost:
//   - to the team, which is the time beyond the regions' own length: a gap in either thread delays
//     both, and so do the runtime and whatever hooks it;
//   - to gaps in either thread, and in the average thread.
#include "base/arch.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 2, MOST_GAPS = 1 << 18 };

// No reading of the clock takes this long unless it is interrupted.
static const double LEAST_GAP_S = 1e-6;

static struct gap {
    uint64_t from, to;
} gaps[THREADS][MOST_GAPS];

static struct {
    _Alignas(128) size_t gaps;
} found[THREADS];

static double ticks_per_second(void)
{
    double began = omp_get_wtime();
    uint64_t first = arch_counter();
    while (omp_get_wtime() - began < 0.02)
        ;
    return (double)(arch_counter() - first) / (omp_get_wtime() - began);
}

// Runs for `length` ticks, not counting gaps, as a fixed amount of work would.
static void work(uint64_t length, uint64_t least_gap)
{
    int thread = omp_get_thread_num();
    for (uint64_t done = 0, last = arch_counter(), now; done < length; last = now) {
        now = arch_counter();
        if (now - last < least_gap)
            done += now - last;
        else if (found[thread].gaps < MOST_GAPS)
            gaps[thread][found[thread].gaps++] = (struct gap){last, now};
    }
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

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    double second = ticks_per_second(), region_s = strtod(arguments[1], NULL) * 1e-6;
    uint64_t length = (uint64_t)(region_s * second), least_gap = (uint64_t)(LEAST_GAP_S * second);
    long regions = (long)(strtod(arguments[2], NULL) / region_s);
    uint64_t began = 0;
    // The first region starts the team.
    for (long region = -1; region < regions; region++) {
        began = region == 0 ? arch_counter() : began;
#pragma omp parallel num_threads(THREADS)
        work(region < 0 ? 0 : length, least_gap);
    }
    double elapsed = (double)(arch_counter() - began), own = (double)regions * (double)length;
    double each = ticks_in_gaps(0) + ticks_in_gaps(1);
    printf("%f %f %f\n", elapsed / own - 1, (each - ticks_in_gaps_of_both()) / own,
           each / THREADS / own);
    return 0;
}
