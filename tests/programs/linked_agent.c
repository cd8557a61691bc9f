// Serial code and an uneven region with a task and two kinds of lock, all timed by the program.
#include "truth.h"

#include <omp.h>

static double cpu, work, elapsed;
static omp_lock_t lock;

NOINLINE static double compute(void)
{
    return BURN_CPU(0.01);
}

NOINLINE static void uneven(void)
{
    double began = wall_s();
#pragma omp parallel num_threads(2)
    {
        double started = wall_s(), computed = compute();
        if (omp_get_thread_num() == 0)
            sleep_s(0.04);
        double worked = wall_s() - started;
#pragma omp critical
        cpu += computed;
        omp_set_lock(&lock);
        work += worked;
        omp_unset_lock(&lock);
#pragma omp task
        BURN_STEPS(100);
    }
    elapsed += wall_s() - began;
}

int main(void)
{
    double began = wall_s();
    omp_init_lock(&lock);
    for (int round = 0; round < 5; round++) {
        sleep_s(0.05);
        uneven();
    }
    truth("serial", wall_s() - began - elapsed);
    truth("elapsed", elapsed);
    truth("gain", elapsed - work / 2);
    truth("cpu", cpu);
}
