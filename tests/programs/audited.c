// Runs that the audit has something to say about. Arguments: a mode, and its seconds.
#include "truth.h"

#include <omp.h>
#include <string.h>

NOINLINE void even(double seconds)
{
    BURN_CPU(seconds);
}

NOINLINE void lopsided(double seconds)
{
    BURN_CPU(omp_get_thread_num() == 0 ? seconds : seconds / 5);
}

NOINLINE void compute(double seconds)
{
#pragma omp parallel
    {
        even(seconds / 2);
        lopsided(seconds / 2);
    }
}

NOINLINE void balanced(double seconds)
{
#pragma omp parallel
    even(seconds);
}

// The last thread has nothing to do. The others compute, or sleep, while it waits for them.
NOINLINE void late(double seconds, int sleeping)
{
#pragma omp parallel
    if (omp_get_thread_num() < omp_get_num_threads() - 1)
        sleeping ? sleep_s(seconds) : BURN_CPU(seconds);
}

NOINLINE void tiny_chunks(double seconds)
{
    for (double began = wall_s(); wall_s() - began < seconds;) {
#pragma omp parallel for schedule(dynamic)
        for (int step = 0; step < 8; step++)
            __asm__ volatile("");
    }
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    const char *mode = arguments[1];
    double seconds = atof(arguments[2]);
    if (strcmp(mode, "compute") == 0)
        compute(seconds);
    else if (strcmp(mode, "balanced") == 0)
        balanced(seconds);
    else if (strcmp(mode, "tiny") == 0)
        tiny_chunks(seconds);
    else
        late(seconds, strcmp(mode, "asleep") == 0);
}
