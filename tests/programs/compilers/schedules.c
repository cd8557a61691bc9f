// Loops with schedule(runtime), reached through each kind of entry point.
#include <omp.h>

static volatile int count = 64, sink;

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        omp_set_schedule(omp_sched_guided, 5);
#pragma omp parallel for schedule(runtime)
    for (int at = 0; at < 64; at++)
        sink = at;
#pragma omp parallel
    {
#pragma omp for schedule(runtime)
        for (int at = 0; at < count; at++)
            sink = at;
#pragma omp for schedule(runtime) ordered
        for (int at = 0; at < count; at++) {
#pragma omp ordered
            sink = at;
        }
#pragma omp for schedule(dynamic, 2) // fixed
        for (int at = 0; at < count; at++)
            sink = at;
    }
}
