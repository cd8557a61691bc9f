// One region opened from two callers, nested teams, and many short threads.
#include "truth.h"

#include <omp.h>
#include <pthread.h>
#include <string.h>

NOINLINE static double leaf(void)
{
    return BURN_CPU(0.015);
}

// Only workers compute, so every sample's callers come from another thread.
NOINLINE static double team(int levels)
{
    double spent = 0;
#pragma omp parallel num_threads(2) shared(spent)
    if (omp_get_thread_num() == 1)
        spent = levels > 1 ? team(levels - 1) : leaf();
    return spent;
}

NOINLINE static double seldom(int levels)
{
    return team(levels);
}

NOINLINE static double often(int levels)
{
    return team(levels) + team(levels) + team(levels);
}

static void *short_life(void *argument)
{
    BURN_STEPS(1000);
    return argument;
}

int main(int count, char **arguments)
{
    int number = count > 2 ? atoi(arguments[2]) : 1;
    if (count > 1 && strcmp(arguments[1], "threads") == 0) {
        for (pthread_t thread; number > 0; number--)
            if (pthread_create(&thread, NULL, short_life, NULL) || pthread_join(thread, NULL))
                return 1;
        return 0;
    }
    omp_set_max_active_levels(number);
    double seldom_s = 0, often_s = 0;
    for (int round = 0; round < 8; round++) {
        seldom_s += seldom(number);
        often_s += often(number);
    }
    truth("seldom", seldom_s);
    truth("often", often_s);
}
