// Checks that Collatz sequences fall below their start, and finds the one that takes longest. Most
// take a few steps, so handing the numbers out one by one costs more than checking them.
#include "size.h"

#include <stdint.h>
#include <stdio.h>

static int steps_to_fall(uint64_t start)
{
    int steps = 0;
    for (uint64_t value = start; value >= start; steps++) {
        value = 3 * value + 1;
        value >>= __builtin_ctzll(value);
    }
    return steps;
}

int main(int argc, char **argv)
{
    int count = scaled(8000000, argc, argv), longest = 0;
#ifdef FIXED
#pragma omp parallel for schedule(dynamic, 1024) reduction(max : longest)
#else
#pragma omp parallel for schedule(dynamic) reduction(max : longest) // FLAW
#endif
    for (int number = 0; number < count; number++) {
        int steps = steps_to_fall(32 * (uint64_t)number + 31);
        longest = steps > longest ? steps : longest;
    }
    printf("the longest took %d odd steps\n", longest);
    return 0;
}
