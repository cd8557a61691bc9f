// Two versions of one program. With EDITED every line has moved, one region takes twice as long,
// and another is new.
#include "truth.h"

#ifdef EDITED
#line 500
enum { SLOWDOWN = 2 };
#else
enum { SLOWDOWN = 1 };
#endif

static NOINLINE void steady(void)
{
    BURN_CPU(0.1);
}

static NOINLINE void changing(void)
{
    BURN_CPU(0.1 * SLOWDOWN);
}

static NOINLINE void step(void)
{
#pragma omp parallel
    steady();
#pragma omp parallel
    changing();
}

int main(void)
{
    step();
#ifdef EDITED
#pragma omp parallel
    BURN_CPU(0.05);
#endif
    return 0;
}
