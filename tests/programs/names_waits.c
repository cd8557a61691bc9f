// Leaves one thread spinning in the runtime, mostly in functions that it does not export.
#include "truth.h"

#include <omp.h>

int main(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0)
        BURN_WALL(0.3);
    return 0;
}
