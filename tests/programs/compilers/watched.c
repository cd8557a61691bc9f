// Regions, nested and serialized ones, and tasks, for an OMPT tool to watch.
#include "truth.h"

#include <omp.h>

static volatile int sink;

NOINLINE static void nested(void)
{
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2) if (omp_get_thread_num() == 0)
    sink = 1;
}

NOINLINE static void chain(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int at = 0; at < 20; at++) {
#pragma omp task depend(inout : sink)
        sleep_s(0.002);
    }
}

int main(void)
{
    omp_set_max_active_levels(2);
    for (int round = 0; round < 10; round++)
        nested();
    chain();
}
