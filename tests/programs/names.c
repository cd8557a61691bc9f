// Spends its time in code that is easy to misname. An argument is a command to run near the end.
#include "truth.h"

static inline __attribute__((always_inline)) void innermost(void)
{
    BURN_CPU(0.05); // innermost
}

// A C function whose name is also the mangled form of a C++ type.
NOINLINE static void a(void)
{
    innermost(); // calls innermost
}

NOINLINE static void stop(void)
{
    BURN_CPU(0.05);
    exit(0);
}

__attribute__((noinline)) void share(void)
{
#pragma omp parallel // the region
    BURN_CPU(0.05);
}

__attribute__((noinline)) void spawn(void)
{
#pragma omp parallel
#pragma omp single
#pragma omp task // the task
    BURN_CPU(0.05);
}

int main(int count, char **arguments)
{
    a(); // calls a
    share();
    spawn();
    if (count > 1 && system(arguments[1]) != 0)
        return 1;
    stop(); // the last call
    __builtin_unreachable();
}
