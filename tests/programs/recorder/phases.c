// Three functions, one after another, for 0.3 s each.
#include "truth.h"

NOINLINE static void early(void)
{
    BURN_WALL(0.3);
}

NOINLINE static void middle(void)
{
    BURN_WALL(0.3);
}

NOINLINE static void late(void)
{
    BURN_WALL(0.3);
}

int main(void)
{
    early();
    middle();
    late();
}
