// A library whose one function is named by -DWORK.
#include "truth.h"

NOINLINE static void WORK(void)
{
    BURN_CPU(0.05);
}

NOINLINE void *run(void *unused)
{
    WORK();
    return unused;
}
