// One region for each kind of construct. In each, two threads work and wait for known times, and
// the program adds up its own work: whatever else the region's threads did was not work.
#include "truth.h"

#include <omp.h>

static const double unit = 0.04;
static double work;
static volatile int never, eight = 8;
static volatile unsigned long long huge = (1ULL << 63) + 8;

static void rest(double units)
{
    double slept = sleep_s(units * unit);
#pragma omp atomic
    work += slept;
}

NOINLINE static void dynamic_loop(void)
{
#pragma omp parallel
    {
#pragma omp for schedule(dynamic, 2) // dynamic loop
        for (int at = 0; at < eight; at++)
            rest(at == 0 ? 4 : 0.1);
        rest(0.1);
    }
}

NOINLINE static void combined_loop(void)
{
#pragma omp parallel for schedule(guided)
    for (int at = 0; at < 8; at++)
        rest(at == 0 ? 4 : 0.1);
}

NOINLINE static void wide_loop(void)
{
#pragma omp parallel for schedule(monotonic : dynamic)
    for (unsigned long long at = huge - 8; at < huge; at++)
        rest(at == huge - 8 ? 4 : 0.1);
}

NOINLINE static void collapsed_loop(void)
{
#pragma omp parallel for collapse(2) schedule(runtime)
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < eight / 2; column++)
            rest(row + column == 0 ? 4 : 0.1);
}

NOINLINE static void ordered_loop(void)
{
#pragma omp parallel for ordered schedule(static, 1)
    for (int at = 0; at < 5; at++) {
        // The odd iterations skip the block, and still wait for their turn.
        if (at % 2 == 0) {
#pragma omp ordered
            rest(1.5);
        }
    }
}

NOINLINE static void doacross_loop(void)
{
#pragma omp parallel for ordered(1) schedule(static, 1)
    for (int at = 0; at < 5; at++) {
#pragma omp ordered depend(sink : at - 1)
        rest(1);
#pragma omp ordered depend(source)
    }
}

NOINLINE static void sections(void)
{
#pragma omp parallel sections
    {
#pragma omp section
        rest(4);
#pragma omp section
        rest(1);
    }
}

NOINLINE static void copied_single(void)
{
#pragma omp parallel
    {
        double units;
#pragma omp single copyprivate(units)
        {
            rest(3);
            units = 0.5;
        }
        rest(units);
    }
}

NOINLINE static void reductions(void)
{
    double sum = 0, largest = 0;
#pragma omp parallel for reduction(+ : sum) reduction(max : largest)
    for (int at = 0; at < 2; at++) {
        rest(1 + 3 * at);
        sum += at;
        largest = at;
    }
    if (sum != 1 || largest != 1)
        abort();
}

NOINLINE static void cancelled_loop(void)
{
#pragma omp parallel
    {
#pragma omp for schedule(static, 1)
        for (int at = 0; at < 1000; at++) {
            rest(at == 0 ? 4 : 0.1);
#pragma omp cancel for
        }
        rest(0.1);
    }
}

NOINLINE static void cancelled_region(void)
{
#pragma omp parallel
    {
        if (omp_get_thread_num() == 0) {
            rest(4);
#pragma omp cancel parallel
        }
#pragma omp barrier
        rest(100);
    }
}

NOINLINE static void tasks_in_barrier(void)
{
#pragma omp parallel
#pragma omp single
    {
#pragma omp task
        rest(4);
#pragma omp task untied
        rest(1);
    }
}

NOINLINE static void awaited_task(void)
{
#pragma omp parallel
#pragma omp single
    {
        int ready = 0, datum = 0;
#pragma omp task depend(out : datum) shared(ready)
        {
            __atomic_store_n(&ready, 1, __ATOMIC_RELEASE);
            rest(4);
        }
        // The other thread has the task now, so this one can only wait.
        while (!__atomic_load_n(&ready, __ATOMIC_ACQUIRE))
            rest(0.02);
#pragma omp task depend(in : datum) if (never)
        rest(0.1 + datum);
    }
}

NOINLINE static void grouped_tasks(void)
{
    int count = 0;
#pragma omp parallel
#pragma omp single
    {
#pragma omp taskgroup task_reduction(+ : count)
        for (int at = 0; at < 4; at++) {
#pragma omp task in_reduction(+ : count)
            count += (rest(0.5), 1);
        }
#pragma omp taskloop reduction(+ : count) grainsize(1)
        for (int at = 0; at < 4; at++)
            count += (rest(0.5), 1);
    }
    if (count != 8)
        abort();
}

NOINLINE static void serialized(void)
{
#pragma omp parallel if (never)
    {
        rest(1);
#pragma omp barrier
        rest(1);
    }
}

#define MEASURE(region) (work = 0, region(), truth(#region, work))

int main(void)
{
    MEASURE(dynamic_loop);
    MEASURE(combined_loop);
    MEASURE(wide_loop);
    MEASURE(collapsed_loop);
    MEASURE(ordered_loop);
    MEASURE(doacross_loop);
    MEASURE(sections);
    MEASURE(copied_single);
    MEASURE(reductions);
    MEASURE(cancelled_loop);
    MEASURE(cancelled_region);
    MEASURE(tasks_in_barrier);
    MEASURE(awaited_task);
    MEASURE(grouped_tasks);
    MEASURE(serialized);
    return 0;
}
