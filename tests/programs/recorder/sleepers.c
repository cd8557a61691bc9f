// Functions that block in different ways, each reporting how long it was blocked.
#include "queued.h"
#include "truth.h"

#include <omp.h>
#include <poll.h>

// Advances only while the calling thread is blocked.
static double blocked_s(void)
{
    return wall_s() - cpu_s() - queued_s();
}

NOINLINE static void one_long_sleep(void)
{
    sleep_s(0.5);
}

NOINLINE static void straight_after_it(void)
{
    sleep_s(0.5);
}

NOINLINE static void many_short_sleeps(void)
{
    for (int round = 0; round < 300; round++) {
        sleep_s(0.002);
        BURN_CPU(0.0005);
    }
}

NOINLINE static void poll_in_a_worker(void)
{
    if (poll(NULL, 0, 500) != 0)
        abort();
}

NOINLINE static void compute(void)
{
    BURN_WALL(0.1);
}

static void measure(const char *name, void (*function)(void))
{
    double before = blocked_s();
    function();
    truth(name, blocked_s() - before);
}

int main(void)
{
    compute();
    measure("one_long_sleep", one_long_sleep);
    measure("straight_after_it", straight_after_it);
    compute();
    measure("many_short_sleeps", many_short_sleeps);
    compute();
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        measure("poll_in_a_worker", poll_in_a_worker);
}
