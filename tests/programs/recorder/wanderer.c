// Works for a CPU second at the ends of random call chains, so that nearly every sample has a stack
// of its own. Exits with 3.
#include "truth.h"

enum { DEPTH = 100 };

typedef void step(int depth, unsigned long seed);
static step *const steps[];

NOINLINE static void work(void)
{
    for (volatile int turn = 0; turn < 30000; turn++)
        continue;
}

#define EACH_OF_8(X, a) X(a##0) X(a##1) X(a##2) X(a##3) X(a##4) X(a##5) X(a##6) X(a##7)
#define EACH_STEP(X) \
    EACH_OF_8(X, step_a) EACH_OF_8(X, step_b) EACH_OF_8(X, step_c) EACH_OF_8(X, step_d)
#define AS_FUNCTION(name)                                    \
    NOINLINE static void name(int depth, unsigned long seed) \
    {                                                        \
        seed = seed * 6364136223846793005UL + 1;             \
        if (depth == 0)                                      \
            work();                                          \
        else                                                 \
            steps[seed >> 59](depth - 1, seed);              \
        __asm__ volatile("" : : "r"(#name));                 \
    }
#define AS_ENTRY(name) name,

EACH_STEP(AS_FUNCTION)
static step *const steps[] = {EACH_STEP(AS_ENTRY)};

int main(void)
{
    int instances = 0;
    for (unsigned long seed = 0; clock() < CLOCKS_PER_SEC; instances++) {
#pragma omp parallel num_threads(1)
        for (int walk = 0; walk < 500; walk++)
            steps[0](DEPTH, seed++);
    }
    truth("instances", instances);
    truth("cpu_s", (double)clock() / CLOCKS_PER_SEC);
    return 3;
}
