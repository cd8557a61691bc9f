// Throws and catches on every thread while being sampled.
#include "truth.h"

#include <stdexcept>

NOINLINE static void thrower(int depth)
{
    if (depth == 0)
        throw std::runtime_error("deep");
    thrower(depth - 1);
}

int main()
{
    int missed = 0;
#pragma omp parallel num_threads(2) reduction(+ : missed)
    for (double began = cpu_s(); cpu_s() - began < 0.1;) {
        try {
            thrower(10);
            missed++;
        } catch (const std::exception &) {
        }
    }
    printf("%d missed\n", missed);
}
