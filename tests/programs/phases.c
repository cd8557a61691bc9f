// Marks phases and a pause, and prints how long each took.
#include "truth.h"

#include <ompscope.h>

NOINLINE static double prepare(void)
{
    return BURN_CPU(0.1);
}

NOINLINE static double unwatched(void)
{
    return BURN_CPU(0.1);
}

NOINLINE static double solve(void)
{
    return BURN_CPU(0.05);
}

int main(void)
{
    errno = EDOM;
    ompscope_phase_begin("set-up");
    truth("errno", errno);
    prepare();
    ompscope_phase_end();

    ompscope_pause();
    unwatched();
    ompscope_resume();

    for (int step = 0; step < 3; step++) {
        ompscope_phase_begin("step");
        solve();
        ompscope_phase_end();
    }
}
