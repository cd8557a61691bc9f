// Spends its time in the standard library's templates, and in two overloads of one name.
#include "truth.h"

#include <algorithm>
#include <random>
#include <vector>

namespace work
{
NOINLINE void order(std::vector<unsigned> &values) // by value
{
    std::sort(values.begin(), values.end());
}

NOINLINE void order(double seconds) // by waiting
{
    BURN_CPU(seconds);
}
} // namespace work

int main()
{
    std::minstd_rand random;
    std::vector<unsigned> values(500000);
    std::generate(values.begin(), values.end(), random);
    work::order(values);
    work::order(0.02);
    return 0;
}
