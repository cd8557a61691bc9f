// One of each construct, some twice in a row, so that each must be named by its own line.
#include "truth.h"

#include <omp.h>

static double cells[1000], sum;
static omp_lock_t lock;

static inline double squared(double value)
{
    return value * value;
}

// These three end in a jump to the runtime, which leaves no return address in them.
__attribute__((noinline)) void meet(void)
{
    cells[omp_get_thread_num()]++;
#pragma omp barrier // site: barrier meet
}

__attribute__((noinline)) void take(void)
{
    omp_set_lock(&lock); // site: lock take
}

__attribute__((noinline)) void spread(void)
{
#pragma omp parallel // site: region spread
    {
        cells[omp_get_thread_num()]++;
#pragma omp barrier // site: barrier spread
    }
}

NOINLINE static void share(int count)
{
#pragma omp parallel // site: region share
    {
#pragma omp for schedule(dynamic) // site: loop share
        for (int at = 0; at < count; at++)
            cells[at] += at;
#pragma omp for schedule(guided) // site: loop share
        for (int at = 0; at < count; at++)
            cells[at] = squared(cells[at]);
#pragma omp for // site: loop-or-barrier share
        for (int at = 0; at < count; at++)
            cells[at] = squared(cells[at] + 1);
#pragma omp single // site: single share
        sum = cells[1];
#pragma omp single // site: single share
        sum += squared(cells[2]);
#pragma omp critical // site: critical share
        sum += cells[3];
#pragma omp critical(other) // site: critical share
        cells[4] = squared(cells[4]);
#pragma omp barrier  // site: barrier share
#pragma omp sections // site: sections share
        {
#pragma omp section
            cells[5]++;
#pragma omp section
            cells[6]++;
        }
#pragma omp for ordered schedule(dynamic) // site: loop share
        for (int at = 0; at < count; at++) {
            cells[at]++;
#pragma omp ordered // site: ordered share
            sum += cells[at];
        }
        meet();
        take();
        omp_unset_lock(&lock);
    }
}

NOINLINE static void step(double amount)
{
    sum += amount;
}

NOINLINE static void bump(int at)
{
    cells[at]++;
}

// GCC lays the first loop's body out last, after the sections and under one of their lines.
NOINLINE static void take_turns(void)
{
#pragma omp parallel // site: region take_turns
    {
#pragma omp for ordered schedule(dynamic) // site: loop take_turns
        for (int at = 0; at < 20; at++) {
            bump(at);
#pragma omp ordered // site: ordered take_turns
            step(1);
        }
#pragma omp for ordered(1) schedule(static, 1) // site: loop take_turns
        for (int at = 0; at < 20; at++) {
#pragma omp ordered depend(sink : at - 1) // site: ordered take_turns
            step(2);
#pragma omp ordered depend(source)
        }
#pragma omp sections // site: sections take_turns
        {
#pragma omp section
            bump(3);
#pragma omp section
            bump(4);
        }
    }
}

NOINLINE static void reduce(void)
{
    double low = 0, high = 0;
#pragma omp parallel reduction(+ : low, high) // site: region reduce
    for (int at = 0; at < 100; at++) {
        low += squared(cells[at]);
        high += squared(cells[at + 100]);
    }
    sum += high - low > 0;
}

NOINLINE static void spawn(void)
{
#pragma omp parallel // site: region spawn
#pragma omp single   // site: single spawn
    {
#pragma omp task // site: task spawn
        cells[7]++;
#pragma omp taskwait  // site: taskwait spawn
#pragma omp taskgroup // site: taskgroup spawn
        {
#pragma omp task // site: task spawn
            cells[8]++;
        }
        cells[9]++;
    }
}

int main(int count, char **arguments)
{
    (void)arguments;
    omp_init_lock(&lock);
    spread();
    share(100 * count);
    take_turns();
    reduce();
    spawn();
    return sum < 0;
}
