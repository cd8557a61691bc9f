// A library whose one function is named by -DWORK.
#include "scenarios.h"

NOINLINE static void WORK(void)
{
    BURN_TICKS(0.05);
}

NOINLINE void *run(void *unused)
{
    WORK();
    return unused;
}
