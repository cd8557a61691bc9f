// Opens one region five times, and prints nothing that varies. The argument is the exit status.
#include "truth.h"

NOINLINE static int step(void)
{
    int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
    {
        BURN_CPU(0.004);
        threads++;
    }
    return threads;
}

int main(int count, char **arguments)
{
    int total = 0;
    for (int instance = 0; instance < 5; instance++)
        total += step();
    truth("total", total);
    return count > 1 ? atoi(arguments[1]) : 0;
}
