// A library whose one function is named by -DWORK.
#include "scenarios.h"

NOINLINE static void WORK(void)
{
    BURN_FOR_SAMPLES();
}

NOINLINE void *run(void *unused)
{
    WORK();
    return unused;
}
