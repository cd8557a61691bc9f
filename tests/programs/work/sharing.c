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
    return changes != 0;
}

static volatile uint64_t last_seen;

static double last_writer(void)
{
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (long round = 0; round < 3 * ROUNDS; round++) {
#ifdef FIXED
        if (round % 65536 == 0)
#endif
            last_seen += 1; // CAUSE last_writer
        sum += scramble(round);
    }
    return (double)sum;
}

static _Alignas(128) struct {
    volatile uint64_t steps;
    APART volatile uint64_t limit;
} search = {0, 5};

static double global_neighbours(void)
{
    uint64_t sum = 0;
#pragma omp parallel reduction(+ : sum)
    if (omp_get_thread_num() == 0)
        for (long round = 0; round < 2 * ROUNDS; round++)
            search.steps += scramble(round); // CAUSE global_neighbours
    else
        for (long round = 0; round < 2 * ROUNDS; round++)
            sum = scramble(sum ^ search.limit);
    return (double)sum;
}

static _Alignas(128) struct {
    long refcount;
    APART uint64_t weights[8];
} mesh;

static double counted_mesh(void)
{
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (long round = 0; round < ROUNDS / 2; round++) {
#ifndef FIXED
        __atomic_fetch_add(&mesh.refcount, 1, __ATOMIC_RELAXED); // CAUSE counted_mesh
#endif
        sum += scramble(round + mesh.weights[round % 8]);
#ifndef FIXED
        __atomic_fetch_sub(&mesh.refcount, 1, __ATOMIC_ACQ_REL); // CAUSE counted_mesh
#endif
    }
    return (double)sum;
}

enum { FIELD = 60000, FIELD_STEPS = 4000 };

static double field[FIELD];

static double cyclic(void)
{
    for (int step = 0; step < FIELD_STEPS; step++)
#ifdef FIXED
#pragma omp parallel for schedule(static)
#else
#pragma omp parallel for schedule(static, 1)
#endif
        for (int cell = 0; cell < FIELD; cell++)
            field[cell] = 0.5 * field[cell] + cell; // CAUSE cyclic
    return field[1];
}

static double dealt_by_hand(void)
{
    int *counts = calloc(FIELD, sizeof *counts);
#pragma omp parallel firstprivate(counts)
    for (int step = 0; step < 2 * FIELD_STEPS; step++) {
        int me = omp_get_thread_num(), threads = omp_get_num_threads();
#ifdef FIXED
        for (int cell = me * FIELD / threads; cell < (me + 1) * FIELD / threads; cell++)
#else
        for (int cell = me; cell < FIELD; cell += threads)
#endif
            counts[cell] += step & cell; // CAUSE dealt_by_hand
#pragma omp barrier
    }
    return counts[1];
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

__attribute__((noinline)) static void fill(uint64_t *table, int first, int end)
{
#ifdef FIXED
#pragma omp for
#endif
    for (int point = first; point < end; point++)
        table[point] = orbit(point);
}

static double called_loop(void)
{
#pragma omp parallel // CAUSE called_loop
    for (int step = 0; step < 4; step++)
        fill(ends, 0, POINTS / 4);
    return (double)ends[1];
}

// The rest are harmless.

static double called_pieces(void)
{
#pragma omp parallel
    {
        int piece = POINTS / omp_get_num_threads(), first = piece * omp_get_thread_num();
        fill(ends, first, first + piece);
    }
    return (double)ends[1];
}

static double own_tables(void)
{
    uint64_t sum = 0;
#pragma omp parallel reduction(+ : sum)
    {
        uint64_t table[POINTS / 2];
        fill(table, 0, POINTS / 2);
        sum += table[1];
    }
    return (double)sum;
}

// Each thread writes only the odd or only the even elements, but of its own rows.
static double chequerboard(void)
{
    enum { ROW = 1000 };
    for (int step = 0; step < 2 * FIELD_STEPS; step++)
#pragma omp parallel for schedule(static, 1)
        for (int row = 0; row < FIELD / ROW; row++)
            for (int column = row % 2; column < ROW; column += 2)
                field[row * ROW + column] += column;
    return field[2];
}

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
        {"last_writer", last_writer},
        {"global_neighbours", global_neighbours},
        {"counted_mesh", counted_mesh},
        {"cyclic", cyclic},
        {"dealt_by_hand", dealt_by_hand},
        {"called_loop", called_loop},
        {"called_pieces", called_pieces},
        {"own_tables", own_tables},
        {"chequerboard", chequerboard},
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
