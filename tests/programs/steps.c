// One step of a script. It prints when it began and ended, and the time that it spent in each part.
//
//     steps NAME PART...
//
// where a part is `serial SECONDS` (computes), `region SECONDS` (a team of two sleeps, and the
// second thread for half as long), `busy SECONDS` (a team of two computes), `system COMMAND`, or
// last of all `exec PROGRAM ARGUMENT...`.
#include "truth.h"

#include <string.h>
#include <unistd.h>

static double work_s, regions_s;

NOINLINE static void solve(double seconds)
{
    double began = wall_s();
#ifdef _OPENMP
#pragma omp parallel for num_threads(2)
#endif
    for (int half = 1; half <= 2; half++) {
        double slept_s = sleep_s(seconds / half);
#ifdef _OPENMP
#pragma omp critical
#endif
        work_s += slept_s;
    }
    regions_s += wall_s() - began;
}

NOINLINE static void compute(double seconds)
{
    double began = wall_s();
#ifdef _OPENMP
#pragma omp parallel num_threads(2) reduction(+ : work_s)
#endif
    work_s += BURN_WALL(seconds);
    regions_s += wall_s() - began;
}

int main(int count, char **arguments)
{
    double began = wall_s();
    char **part = arguments + 2;
    for (; part + 1 < arguments + count && strcmp(*part, "exec") != 0; part += 2) {
        if (strcmp(*part, "serial") == 0)
            work_s += BURN_WALL(atof(part[1]));
        else if (strcmp(*part, "region") == 0)
            solve(atof(part[1]));
        else if (strcmp(*part, "busy") == 0)
            compute(atof(part[1]));
        else if (system(part[1]) != 0)
            return 1;
    }
    printf("{\"%s\": {\"began\": %.6f, \"ended\": %.6f, \"work_s\": %.6f, \"regions_s\": %.6f}}\n",
           arguments[1], began, wall_s(), work_s, regions_s);
    fflush(stdout);
    return *part ? execv(part[1], part + 1) : 0;
}
