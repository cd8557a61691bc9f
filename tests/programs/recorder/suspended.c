// Runs regions of a given length for 0.8 s, and measures for how long it is stopped meanwhile.
//
//     suspended SECONDS
//
// It prints its pid once it is under way, and at the end its time with and without the stop.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const double RUN_S = 0.8, UNDER_WAY_S = 0.2, SHORTEST_STOP_S = 0.5;

static double last_s, running_s, stopped_s;

static void run_until(double end_s)
{
    while (running_s < end_s) {
        double now_s = omp_get_wtime(), before_s = running_s;
        *(now_s - last_s < SHORTEST_STOP_S ? &running_s : &stopped_s) += now_s - last_s;
        last_s = now_s;
        if (before_s < UNDER_WAY_S && running_s >= UNDER_WAY_S)
            dprintf(STDOUT_FILENO, "%d\n", getpid());
    }
}

int main(int argc, char **argv)
{
    double region_s = argc > 1 ? strtod(argv[1], NULL) : RUN_S;
    last_s = omp_get_wtime();
    while (running_s < RUN_S) {
#pragma omp parallel
        {
            if (omp_get_thread_num() == 0)
                run_until(running_s + region_s);
        }
    }
    printf("{\"running_s\": %f, \"stopped_s\": %f}\n", running_s, stopped_s);
    return 0;
}
