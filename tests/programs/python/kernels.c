// A library for Python scripts to call through ctypes.
#include "truth.h"

#include <omp.h>

NOINLINE static double work(double seconds)
{
    return BURN_CPU(seconds);
}

// Gives the CPU time of both threads. The second works `ratio` times as long as the first.
double spread(double seconds, double ratio)
{
    double spent_s = 0;
#pragma omp parallel for num_threads(2) reduction(+ : spent_s)
    for (int part = 0; part < 2; part++)
        spent_s += work(part ? seconds * ratio : seconds);
    return spent_s;
}
