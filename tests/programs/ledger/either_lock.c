// Takes two kinds of lock through tail calls, so that both have one return address.
#include "truth.h"

#include <omp.h>

static omp_lock_t simple;
static omp_nest_lock_t nested;

NOINLINE static void take(int nests)
{
    if (nests)
        omp_set_nest_lock(&nested);
    else
        omp_set_lock(&simple);
}

int main(void)
{
    enum { ROUNDS = 200000, NESTED_EVERY = 1000 };
    int wrong_depths = 0;
    int simple_acquisitions = 0;
    omp_init_lock(&simple);
    omp_init_nest_lock(&nested);
    for (int round = 0; round < ROUNDS; round++) {
        volatile int nests = round % NESTED_EVERY == 0;
        take(nests);
        if (nests) {
            wrong_depths += omp_test_nest_lock(&nested) != 2;
            omp_unset_nest_lock(&nested);
            omp_unset_nest_lock(&nested);
        } else {
            omp_unset_lock(&simple);
            simple_acquisitions++;
        }
    }
    truth("simple", simple_acquisitions);
    return wrong_depths > 0;
}
