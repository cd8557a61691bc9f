// Serial code and an uneven region with a task and two kinds of lock, all timed by the program.
#include "truth.h"

#include <omp.h>

// The region's time from within, on its slower thread, and from without.
static double inner, outer;
static double cpu, work;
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
            sleep_s(0.05);
        double worked = wall_s() - started;
        if (omp_get_thread_num() == 0)
            inner += worked;
#pragma omp critical
        cpu += computed;
        omp_set_lock(&lock);
        work += worked;
        omp_unset_lock(&lock);
#pragma omp task
        BURN_STEPS(100);
    }
    outer += wall_s() - began;
}

int main(void)
{
    double began = wall_s();
    omp_init_lock(&lock);
    for (int round = 0; round < 5; round++) {
        sleep_s(0.06);
        uneven();
    }
    truth("serial", wall_s() - began - outer);
    truth_list("elapsed", (double[]){inner, outer}, 2);
    truth_list("gain", (double[]){inner - work / 2, outer - work / 2}, 2);
    truth("cpu", cpu);
}
