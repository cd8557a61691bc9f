// Loops of known shape. Each runs for a while and prints its name, its mean trips on one thread,
// and the CPU time that an iteration took. The name also marks the loop's line.
#include "truth.h"

#include <omp.h>

enum { LONG = 1 << 21, ROWS = 1 << 15, SIDE = 1500, SMALL = 220000 };

struct particle {
    double x, y, z, mass;
};

static double *a, *b, *c;
static int *picks, *row_starts;

NOINLINE static void triad(int n, double *restrict to, const double *from, const double *by)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) // LOOP triad
        to[i] = from[i] + 3 * by[i];
}

NOINLINE static void stencil(int n, float *to, const float *from)
{
#pragma omp parallel for
    for (int i = 1; i < n + 1; i++) // LOOP stencil
        to[i] = (from[i - 1] + from[i] + from[i + 1]) * 0.25f;
}

NOINLINE static void columns(int side, double *sums, const double *matrix)
{
#pragma omp parallel for
    for (int column = 0; column < side; column++) {
        double sum = 0;
        for (int row = 0; row < side; row++) // LOOP columns
            sum += matrix[row * side + column];
        sums[column] = sum;
    }
}

NOINLINE static void sparse(int rows, double *to, const double *values, const double *from)
{
#pragma omp parallel for
    for (int row = 0; row < rows; row++) {
        double sum = 0;
        int first = row_starts[row], end = row_starts[row + 1];
        for (int at = first; at < end; at++) // LOOP sparse
            sum += values[at] * from[picks[at]];
        to[row] = sum;
    }
}

NOINLINE static void members(int n, struct particle *particles)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) // LOOP members
        particles[i].x += 1 / particles[i].mass;
}

NOINLINE static void brief(int n, double *to, const double *from)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) // LOOP brief
        to[i] = 1 / (from[i] + 2);
}

NOINLINE static void recurrence(int n, double *values)
{
    for (int i = 1; i <= n; i++) // LOOP recurrence
        values[i] = values[i - 1] * 0.5 + 1;
}

// With one thread, or passive waiting, the CPU time of the process is that of the loops.
#define MEASURE(name, trips, iterations, ...)                                      \
    do {                                                                           \
        long trip_count = (trips), each_call = (iterations);                       \
        double began = clock_s(CLOCK_PROCESS_CPUTIME_ID), spent = 0, calls = 0;    \
        for (; spent < seconds; spent = clock_s(CLOCK_PROCESS_CPUTIME_ID) - began) \
            for (int call = 0; call < 1 + 400000 / each_call; call++, calls++)     \
                name(__VA_ARGS__);                                                 \
        printf("%s %ld %g\n", #name, trip_count, spent / (calls * each_call));     \
    } while (0)

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? atof(argv[1]) : 0.5;
    int threads = omp_get_max_threads(), n = LONG + argc, side = SIDE + argc, small = SMALL + argc;
    size_t count = (size_t)side * side;
    a = malloc(3 * count * sizeof *a);
    b = a + count;
    c = b + count;
    picks = malloc(LONG * sizeof *picks);
    row_starts = calloc(ROWS + 1, sizeof *row_starts);
    for (size_t at = 0; at < 3 * count; at++)
        a[at] = 1.1;
    for (unsigned at = 0; at < LONG; at++)
        picks[at] = (int)(at * 2654435761U >> 18);
    for (int row = 0; row < ROWS; row++)
        row_starts[row + 1] = row_starts[row] + 25 + row % 5;

    MEASURE(triad, n / threads, n, n, a, b, c);
    MEASURE(columns, side, side * side, side, a, b);
    MEASURE(sparse, 27, row_starts[ROWS], ROWS, a, b, c);
    MEASURE(members, n / 2 / threads, n / 2, n / 2, (struct particle *)b);
    MEASURE(brief, small / threads, small, small, a, b);
    MEASURE(recurrence, n, n, n, a);
    float *floats = (float *)a;
    for (size_t at = 0; at < 6 * count; at++)
        floats[at] = 1;
    MEASURE(stencil, 3 * n / threads, 3 * n, 3 * n, floats, floats + 3 * count);
    return 0;
}
