// Wanders through mutually recursive functions, for the number of seconds that it is given, so that
// nearly every sample has a stack of its own.
#include <omp.h>
#include <stdlib.h>

enum { DEPTH = 30 };

typedef void step(int depth, unsigned long seed);
static step *const steps[32];

__attribute__((noinline)) static void work(void)
{
    for (volatile int turn = 0; turn < 10000; turn++)
        continue;
}

#define EACH_OF_8(X, a) X(a##0) X(a##1) X(a##2) X(a##3) X(a##4) X(a##5) X(a##6) X(a##7)
#define EACH_STEP(X) \
    EACH_OF_8(X, step_a) EACH_OF_8(X, step_b) EACH_OF_8(X, step_c) EACH_OF_8(X, step_d)
#define AS_FUNCTION(name)                           \
    static void name(int depth, unsigned long seed) \
    {                                               \
        seed = seed * 6364136223846793005UL + 1;    \
        if (depth == 0)                             \
            work();                                 \
        else                                        \
            steps[seed >> 59](depth - 1, seed);     \
        __asm__ volatile("" : : "r"(#name));        \
    }
#define AS_ENTRY(name) name,

EACH_STEP(AS_FUNCTION)
static step *const steps[] = {EACH_STEP(AS_ENTRY)};

int main(int count, char **arguments)
{
    double end = omp_get_wtime() + (count > 1 ? atof(arguments[1]) : 1);
#pragma omp parallel
    for (unsigned long seed = (unsigned long)omp_get_thread_num() << 40; omp_get_wtime() < end;)
        steps[0](DEPTH, seed++);
}
