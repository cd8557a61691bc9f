// Works at each level of a deep recursion. With a long name for `descend`, a small profile then
// has a great deal of text in its stacks.
#include "truth.h"

static NOINLINE double descend(int depth)
{
    double took_s = BURN_CPU(0.002);
    if (depth > 0) {
        volatile double below_s = descend(depth - 1);
        took_s += below_s;
    }
    return took_s;
}

int main(void)
{
    truth("cpu_s", descend(220));
    return 0;
}
