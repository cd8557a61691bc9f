// The program behind the stored profiles: a little of everything that a profile can hold.
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

#define NOINLINE __attribute__((noipa, optimize("no-optimize-sibling-calls")))

static inline double refine(double value)
{
    return (value + 2 / value) / 2;
}

NOINLINE static double compute(long steps)
{
    double value = 1;
    for (long step = 0; step < steps; step++)
        value = refine(value);
    return value;
}

NOINLINE static double prepare(void)
{
    usleep(40000);
    return compute(8000000);
}

NOINLINE static double relax(int rows)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int row = 0; row < rows; row++)
        sum += compute(2000L * row);
    return sum;
}

NOINLINE static double tally(void)
{
    double sum = 0;
#pragma omp parallel
    {
#pragma omp for schedule(dynamic, 2)
        for (int item = 0; item < 40; item++) {
            double part = compute(50000);
#pragma omp critical
            sum += part * compute(200000);
        }
#pragma omp single
        sum += compute(1000000);
    }
    return sum;
}

NOINLINE static double search(int depth)
{
    if (depth == 0)
        return compute(200000);
    double left, right;
#pragma omp task shared(left)
    left = search(depth - 1);
    right = search(depth - 1);
#pragma omp taskwait
    return left + right;
}

NOINLINE static double explore(void)
{
    double found = 0;
#pragma omp parallel
#pragma omp single
    found = search(6);
    return found;
}

NOINLINE static double nest(void)
{
    double sum = 0;
#pragma omp parallel reduction(+ : sum)
    if (omp_get_thread_num() == 1)
        sum += relax(64);
    return sum;
}

int main(void)
{
    omp_set_max_active_levels(2);
    double sum = prepare();
    for (int step = 0; step < 20; step++)
        sum += relax(step % 10 ? 32 : 64);
    sum += tally();
    sum += explore();
    sum += nest();
    printf("%.3f\n", sum);
}
