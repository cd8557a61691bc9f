// Threads that fight over cache lines or repeat each other's work, and harmless forms of both. The
// argument names one program. -DFIXED removes each flaw.
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 256, ROUNDS = 40000000 };

#ifdef FIXED
#define APART _Alignas(128)
#else
#define APART
#endif

static inline uint64_t scramble(uint64_t value)
{
    value *= 0x9e3779b97f4a7c15u;
    return value ^ value >> 29;
}

struct tally {
    APART volatile uint64_t sum;
    volatile uint64_t count;
};

static _Alignas(128) struct tally tally[MOST_THREADS];

static double global_tallies(void)
{
#pragma omp parallel
    {
        int me = omp_get_thread_num();
        for (long round = 0; round < ROUNDS; round++)
            tally[me].sum += scramble(round); // CAUSE global_tallies
    }
    return (double)tally[0].sum;
}

// The threads' bins alternate, so that each of 16 cache lines has bins of all of them.
static double heap_bins(void)
{
    enum { BINS = 64 };
    int threads = omp_get_max_threads();
    long *bins = aligned_alloc(128, sizeof *bins * BINS * threads);
    memset(bins, 0, sizeof *bins * BINS * threads);
#pragma omp parallel
    {
        int me = omp_get_thread_num();
        for (long round = 0; round < ROUNDS; round++) {
#ifdef FIXED
            bins[me * BINS + scramble(round + me) % BINS]++;
#else
            bins[scramble(round + me) % BINS * threads + me]++; // CAUSE heap_bins
#endif
        }
    }
    double first = (double)bins[0];
    free(bins);
    return first;
}

struct job {
    volatile uint64_t progress;
    APART volatile uint64_t factor;
};

static double stack_neighbours(void)
{
    _Alignas(128) struct job job = {0, 3};
    uint64_t sum = 0;
#pragma omp parallel reduction(+ : sum)
    if (omp_get_thread_num() == 0)
        for (long round = 0; round < 3 * ROUNDS; round++)
            job.progress += scramble(round); // CAUSE stack_neighbours
    else
        for (long round = 0; round < 3 * ROUNDS; round++)
            sum = scramble(sum + job.factor);
    return (double)sum;
}

static double atomic_sum(void)
{
    double total = 0;
#ifdef FIXED
#pragma omp parallel for reduction(+ : total)
    for (long round = 0; round < ROUNDS; round++)
        total += (double)(scramble(round) % 7);
#else
#pragma omp parallel for
    for (long round = 0; round < ROUNDS; round++) {
#pragma omp atomic
        total += (double)(scramble(round) % 7); // CAUSE atomic_sum
    }
#endif
    return total;
}

static long histogram[256];

static double atomic_bins(void)
{
#ifdef FIXED
#pragma omp parallel for reduction(+ : histogram)
    for (long round = 0; round < ROUNDS; round++)
        histogram[scramble(round) % 256]++;
#else
#pragma omp parallel for
    for (long round = 0; round < ROUNDS; round++) {
#pragma omp atomic
        histogram[scramble(round) % 256]++; // CAUSE atomic_bins
    }
#endif
    return (double)histogram[0];
}

static volatile int changes;

static double changed_flag(void)
{
#pragma omp parallel for
    for (long round = 0; round < 6 * ROUNDS; round++) {
#ifdef FIXED
        if (!changes)
#endif
            changes |= 1 << scramble(round) % 4; // CAUSE changed_flag
    }
    return changes;
}

enum { POINTS = 20000 };

__attribute__((noinline)) static uint64_t orbit(uint64_t value)
{
    for (int step = 0; step < 5000; step++)
        value = scramble(value + 1);
    return value;
}

static uint64_t ends[POINTS];

static double whole_table(void)
{
#pragma omp parallel // CAUSE whole_table
    {
#ifdef FIXED
#pragma omp for
#endif
        for (int point = 0; point < POINTS; point++)
            ends[point] = orbit(point);
    }
    return (double)ends[1];
}

static double whole_sum(void)
{
    uint64_t sum = 0;
#pragma omp parallel reduction(+ : sum) // CAUSE whole_sum
    {
#ifdef FIXED
#pragma omp for
#endif
        for (int point = 0; point < POINTS; point++) {
            uint64_t end = orbit(point);
            sum += end % 10;
        }
    }
    return (double)sum;
}

// The rest are harmless.

static double own_pieces(void)
{
#pragma omp parallel
    {
        int me = omp_get_thread_num(), threads = omp_get_num_threads();
        for (int point = 0; point < POINTS; point++)
            if (point * threads / POINTS == me)
                ends[point] = orbit(point);
    }
    return (double)ends[1];
}

static double own_trials(void)
{
    uint64_t sum = 0;
#pragma omp parallel reduction(+ : sum)
    {
        uint64_t seed = omp_get_thread_num();
        for (int trial = 0; trial < POINTS; trial++) {
            seed = orbit(seed + trial);
            sum += seed % 10;
        }
    }
    return (double)sum;
}

static double read_only(void)
{
    static volatile uint64_t table[8] = {3, 1, 4, 1, 5, 9, 2, 6};
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (long round = 0; round < 8 * ROUNDS; round++)
        sum += table[scramble(round) % 8];
    return (double)sum;
}

// Each line passes from thread to thread, but only at a barrier.
static double in_turn(void)
{
    static _Alignas(128) volatile uint64_t slots[MOST_THREADS][16];
#pragma omp parallel
    for (int step = 0; step < 200; step++) {
        int slot = (omp_get_thread_num() + step) % omp_get_num_threads();
        for (long round = 0; round < ROUNDS / 50; round++)
            slots[slot][0] += scramble(round);
#pragma omp barrier
    }
    return (double)slots[0][0];
}

// The threads' pieces meet in the middle of a cache line.
static double boundaries(void)
{
    enum { CELLS = 2006 };
    static double cells[2][CELLS] = {{0, 1e9}};
#pragma omp parallel
    for (int step = 0; step < 100000; step++) {
        const double *old = cells[step % 2];
        double *fresh = cells[1 - step % 2];
#pragma omp for
        for (int cell = 1; cell < CELLS - 1; cell++)
            fresh[cell] = 1 + 0.5 * (old[cell - 1] + old[cell + 1]);
    }
    return cells[0][CELLS / 2];
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        double (*run)(void);
    } programs[] = {
        {"global_tallies", global_tallies},
        {"heap_bins", heap_bins},
        {"stack_neighbours", stack_neighbours},
        {"atomic_sum", atomic_sum},
        {"atomic_bins", atomic_bins},
        {"changed_flag", changed_flag},
        {"whole_table", whole_table},
        {"whole_sum", whole_sum},
        {"own_pieces", own_pieces},
        {"own_trials", own_trials},
        {"read_only", read_only},
        {"in_turn", in_turn},
        {"boundaries", boundaries},
    };
    for (size_t at = 0; argc == 2 && at < sizeof programs / sizeof *programs; at++)
        if (strcmp(argv[1], programs[at].name) == 0)
            return printf("%g\n", programs[at].run()) < 0;
    return 2;
}
