// Pauses the tool through OpenMP's own call, which only LLVM's runtime has.
#include "truth.h"

#include <omp.h>

NOINLINE static void watched(void)
{
    BURN_CPU(0.05);
}

NOINLINE static void unwatched(void)
{
    BURN_CPU(0.05);
}

int main(void)
{
#pragma omp parallel num_threads(1)
    watched();
    omp_control_tool(omp_control_tool_pause, 0, NULL);
    unwatched();
    omp_control_tool(omp_control_tool_start, 0, NULL);
    watched();
}
