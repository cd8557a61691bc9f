// Host teams, and target regions that fall back to the host. Measures its own work.
#include "truth.h"

#include <omp.h>

static double work;

static void rest(double seconds)
{
    double slept = sleep_s(seconds);
#pragma omp atomic
    work += slept;
}

int main(void)
{
    void (*on_host)(double) = rest;
    unsigned long address = (unsigned long)on_host;
#pragma omp teams num_teams(2)
    {
#pragma omp parallel num_threads(1) // in teams
        rest(0.03);
    }
#pragma omp target teams distribute parallel for num_teams(1) // combined
    for (int at = 0; at < 2; at++)
        ((void (*)(double))address)(0.01);
#pragma omp target
    ((void (*)(double))address)(0.03);
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp target nowait
        ((void (*)(double))address)(0.15);
    }
    truth("work", work);
    return 0;
}
