// Teams in all their shapes: nested, opened by several threads at once, and changing in size.
#include "truth.h"

#include <omp.h>
#include <pthread.h>

static double pause_s = 0.002;

NOINLINE static void innermost(void)
{
#pragma omp parallel num_threads(2)
    sleep_s(pause_s);
}

NOINLINE static void middle(void)
{
#pragma omp parallel num_threads(3)
    innermost();
}

NOINLINE static void outermost(void)
{
#pragma omp parallel num_threads(2)
    for (int round = 0; round < 2; round++)
        middle();
}

NOINLINE static void resized(int size)
{
#pragma omp parallel num_threads(size)
    sleep_s(0.002);
}

static double overlap[2][2];

NOINLINE static void *overlapping(void *times)
{
    omp_get_max_threads();
    ((double *)times)[0] = wall_s();
#pragma omp parallel num_threads(2)
    sleep_s(0.15);
    ((double *)times)[1] = wall_s();
    return NULL;
}

NOINLINE static void recursive(int depth)
{
#pragma omp parallel num_threads(1)
    if (depth > 1)
        recursive(depth - 1);
}

int main(int argc, char **argv)
{
    (void)argv;
    omp_set_max_active_levels(3);
    // So quickly that libomp hands one opener's team to another as soon as it is done.
    if (argc > 1) {
        pause_s = 5e-5;
        for (int round = 0; round < 200; round++)
            outermost();
        return 0;
    }
    double began = wall_s();
    for (int round = 0; round < 5; round++)
        outermost();
    for (int round = 0; round < 20; round++)
        resized(round % 2 ? 2 : 5);
    recursive(40);
    double parallel = wall_s() - began;

    pthread_t openers[2];
    for (int at = 0; at < 2; at++) {
        pthread_create(&openers[at], NULL, overlapping, overlap[at]);
        sleep_s(0.05);
    }
    for (int at = 0; at < 2; at++)
        pthread_join(openers[at], NULL);
    truth("parallel", parallel + overlap[1][1] - overlap[0][0]);
    return 0;
}
