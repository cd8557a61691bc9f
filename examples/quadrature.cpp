// Integrates an oscillating function by halving intervals. Every half is a task, down to intervals
// that take less time than creating one.
#include "size.h"

#include <cmath>
#include <cstdio>

static const int deepest = 17;

static double gauss_rule(double from, double to, double frequency)
{
    const double nodes[] = {-0.861136311594, -0.339981043585, 0.339981043585, 0.861136311594};
    const double weights[] = {0.347854845137, 0.652145154863, 0.652145154863, 0.347854845137};
    double middle = (from + to) / 2, radius = (to - from) / 2, sum = 0;
    for (int at = 0; at < 4; at++) {
        double x = middle + radius * nodes[at];
        sum += weights[at] * std::sin(frequency * x * x) * std::exp(-x) * std::log(2 + x);
    }
    return radius * sum;
}

static double integrate(double from, double to, double frequency, int depth)
{
    if (depth == deepest)
        return gauss_rule(from, to, frequency);
    double middle = (from + to) / 2, left, right;
#ifdef FIXED
    if (depth >= 8)
        return integrate(from, middle, frequency, depth + 1) +
               integrate(middle, to, frequency, depth + 1);
#endif
#pragma omp task shared(left) // FLAW
    left = integrate(from, middle, frequency, depth + 1);
#pragma omp task shared(right) // FLAW
    right = integrate(middle, to, frequency, depth + 1);
#pragma omp taskwait
    return left + right;
}

int main(int argc, char **argv)
{
    int integrals = scaled(8, argc, argv);
    double sum = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
    for (int number = 1; number <= integrals; number++)
        sum += integrate(0, 4, 100.0 * number, 0);
    std::printf("sum of %d integrals: %.6f\n", integrals, sum);
}
