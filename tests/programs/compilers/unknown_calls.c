// Spends time in entry points that no runtime has yet; built with -DLIBRARY, it defines them.
#include "truth.h"

double GOMP_barrier_of_the_future(void);
double GOMP_nap_of_the_future(void);
double __kmpc_spin_of_the_future(void);
double GOMP_runner_of_the_future(double (*body)(void));

#ifdef LIBRARY
double GOMP_barrier_of_the_future(void)
{
    return BURN_WALL(0.15);
}

double GOMP_nap_of_the_future(void)
{
    return sleep_s(0.15);
}

double __kmpc_spin_of_the_future(void)
{
    return BURN_WALL(0.15);
}

double GOMP_runner_of_the_future(double (*body)(void))
{
    return body() + body();
}
#else
static double body(void)
{
    return BURN_WALL(0.075);
}

#define IN_REGION(name, call)                         \
    NOINLINE static void name(void)                   \
    {                                                 \
        _Pragma("omp parallel") truth(#name, (call)); \
    }

IN_REGION(barrier, GOMP_barrier_of_the_future())
IN_REGION(nap, GOMP_nap_of_the_future())
IN_REGION(spin, __kmpc_spin_of_the_future())
IN_REGION(runner, GOMP_runner_of_the_future(body))

int main(void)
{
    barrier();
    nap();
    spin();
    runner();
}
#endif
