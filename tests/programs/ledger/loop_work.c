// Regions of several constructs, each of which measures its own work by thread. For two threads.
// It is valid as C and as C++.
#include "../truth.h"

#include <omp.h>

enum { THREADS = 2, ITEMS = 8, STEPS = 10 };

enum construct { FIRST, SECOND, THIRD, CONSTRUCT_COUNT };

static double work_s[CONSTRUCT_COUNT][THREADS];

// Unknown to the compiler, so that it unrolls no loop.
static volatile int items = ITEMS, steps = STEPS;

NOINLINE static void work(enum construct construct, double seconds)
{
    work_s[construct][omp_get_thread_num()] += BURN_WALL(seconds);
}

// The time of one item of a loop in which the two threads' halves take these times.
static double item_s(int item, double first_half_s, double second_half_s)
{
    return (item < ITEMS / 2 ? first_half_s : second_half_s) / (ITEMS / 2.0);
}

static void report(const char *region)
{
    static const char *const names[] = {"first", "second", "third"};
    for (int construct = 0; construct < CONSTRUCT_COUNT; construct++) {
        char name[64];
        snprintf(name, sizeof name, "%s %s", region, names[construct]);
        truth_list(name, work_s[construct], THREADS);
        work_s[construct][0] = work_s[construct][1] = 0;
    }
}

// The first two loops lean opposite ways, so the threads' totals show nothing.
NOINLINE static void in_turn(int count)
{
#pragma omp parallel
    {
#pragma omp for // in_turn first
        for (int i = 0; i < count; i++)
            work(FIRST, item_s(i, 0.12, 0.02));
#pragma omp for // in_turn second
        for (int i = 0; i < count; i++)
            work(SECOND, item_s(i, 0.02, 0.18));
#pragma omp for // in_turn third
        for (int i = 0; i < count; i++)
            work(THIRD, item_s(i, 0.09, 0.03));
    }
}

NOINLINE static void combined(int count)
{
#pragma omp parallel for // combined first
    for (int i = 0; i < count; i++)
        work(FIRST, item_s(i, 0.02, 0.08));
}

NOINLINE static void orphan(int count)
{
#pragma omp for // stepped third
    for (int i = 0; i < count; i++)
        work(THIRD, item_s(i, 0.001, 0.008));
}

// The lock cuts each segment into several intervals.
NOINLINE static void stepped(int count, int step_count)
{
#pragma omp parallel
    for (int step = 0; step < step_count; step++) {
#pragma omp for // stepped first
        for (int i = 0; i < count; i++) {
            work(FIRST, item_s(i, 0.012, 0.004));
#pragma omp critical
            __asm__ volatile("");
        }
#pragma omp single // stepped second
        work(SECOND, 0.005);
        orphan(count);
    }
}

// Only the first loop is uneven, and the wait is at the barrier of the second.
NOINLINE static void after_nowait(int count, int step_count)
{
#pragma omp parallel
    for (int step = 0; step < step_count; step++) {
#pragma omp for nowait // after_nowait first
        for (int i = 0; i < count; i++)
            work(FIRST, item_s(i, 0.004, 0.044));
#pragma omp for // after_nowait second
        for (int i = 0; i < count; i++)
            work(SECOND, item_s(i, 0.02, 0.02));
    }
}

NOINLINE static void after_masked(int count)
{
#pragma omp parallel
    {
#pragma omp master // after_masked first
        work(FIRST, 0.25);
#pragma omp for // after_masked second
        for (int i = 0; i < count; i++)
            work(SECOND, item_s(i, 0.1, 0.1));
    }
}

NOINLINE static void by_hand(void)
{
#pragma omp parallel // by_hand second
    {
        work(FIRST, omp_get_thread_num() == 0 ? 0.1 : 0.02);
#pragma omp barrier // by_hand first
        work(SECOND, omp_get_thread_num() == 0 ? 0.02 : 0.06);
    }
}

int main(void)
{
    in_turn(items);
    report("in_turn");
    combined(items);
    report("combined");
    stepped(items, steps);
    report("stepped");
    after_nowait(items, steps);
    report("after_nowait");
    after_masked(items);
    report("after_masked");
    by_hand();
    report("by_hand");
}
