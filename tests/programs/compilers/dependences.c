// Task graphs with the dependences of OpenMP 5.1. Each measures its own span.
#include "truth.h"

// The linter is of an older Clang.
#ifdef __clang_analyzer__
#define inoutset inout
#define omp_all_memory fence
#endif

enum { WIDTH = 4 };
static const double unit = 0.02;

static double longest(const double *times, int count)
{
    double most = 0;
    for (int at = 0; at < count; at++)
        most = times[at] > most ? times[at] : most;
    return most;
}

// The members of a set may run together, but not beside readers, nor beside the set after those.
NOINLINE static double sets(void)
{
    double times[3][WIDTH];
#pragma omp parallel
#pragma omp single
    for (int step = 0; step < 3; step++) {
        for (int at = 0; at < WIDTH; at++) {
            if (step == 1) {
#pragma omp task depend(in : times)
                times[step][at] = sleep_s(unit);
            } else {
#pragma omp task depend(inoutset : times)
                times[step][at] = sleep_s(unit);
            }
        }
    }
    return longest(times[0], WIDTH) + longest(times[1], WIDTH) + longest(times[2], WIDTH);
}

// The task on all memory shares no address with those before and after it.
NOINLINE static double all_memory(void)
{
    double before[WIDTH], after[WIDTH], fence, free_s;
#pragma omp parallel
#pragma omp single
    {
        for (int at = 0; at < WIDTH; at++) {
#pragma omp task depend(in : before[at])
            before[at] = sleep_s(unit);
        }
#pragma omp task depend(inout : omp_all_memory)
        fence = sleep_s(unit);
        for (int at = 0; at < WIDTH; at++) {
#pragma omp task depend(out : after[at])
            after[at] = sleep_s(unit);
        }
#pragma omp taskwait depend(in : after[0])
#pragma omp task
        free_s = sleep_s(2 * unit);
    }
    double ends[] = {longest(after, WIDTH), after[0] + free_s};
    return longest(before, WIDTH) + fence + longest(ends, 2);
}

int main(void)
{
    truth("sets", sets());
    truth("all_memory", all_memory());
}
