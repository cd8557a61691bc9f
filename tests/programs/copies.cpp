// Constructs that the compiler copies, and distinct constructs that share a line.
#include "truth.h"

static int total;

template <typename T> NOINLINE void generic(T step)
{
#pragma omp parallel // templated
    {
#pragma omp atomic
        total += (int)step;
    }
}

static inline __attribute__((always_inline)) void locked(int step)
{
#pragma omp critical // inlined
    total += step;
}

#define REGION(step) _Pragma("omp parallel") locked(step);

NOINLINE void one_line()
{
    // clang-format off
    REGION(1) for (int i = 0; i < 2; i++) { REGION(2) } // shared line
    // clang-format on
}

NOINLINE void thrice()
{
#pragma omp parallel // around the copies
    {
        locked(1);
        BURN_STEPS(10);
        locked(2);
        BURN_STEPS(10);
        locked(3);
        BURN_STEPS(10);
    }
}

int main()
{
    generic(1);
    generic(2.0);
    generic(3L);
    one_line();
    thrice();
    truth("total", total);
}
