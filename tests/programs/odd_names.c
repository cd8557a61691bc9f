// Busy functions whose names mean something in DOT, CSV, folded stacks or a terminal. The test
// gives `first` and `second` such names.
#include "truth.h"

NOINLINE void first(void)
{
    BURN_CPU(0.05);
}

NOINLINE void second(void)
{
    BURN_CPU(0.05);
}

int main(void)
{
    first();
    second();
    return 0;
}
