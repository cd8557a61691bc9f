// Lets a chemical spread and react along a long tube. Each step allocates a new grid, which is so
// large that the allocator takes it from the kernel and gives it back every time.
#include "size.h"

#include <cmath>
#include <cstdio>
#include <memory>

static const int cells = 4500000;

using Grid = std::unique_ptr<double[]>;

static void advance(const double *now, double *next)
{
    next[0] = next[cells - 1] = 0;
#pragma omp parallel for schedule(dynamic, 16384)
    for (int cell = 1; cell < cells - 1; cell++) {
        double mean = (now[cell - 1] + now[cell + 1]) / 2;
        next[cell] = mean + 0.01 * std::exp(-mean); // FLAW: the first touch of each new page
    }
}

int main(int argc, char **argv)
{
    int steps = scaled(40, argc, argv);
    Grid now(new double[cells]), next(new double[cells]);
#pragma omp parallel for schedule(dynamic, 16384)
    for (int cell = 0; cell < cells; cell++)
        now[cell] = cell % 1000 < 100;
    for (int step = 0; step < steps; step++) {
#ifndef FIXED
        next.reset(new double[cells]);
#endif
        advance(now.get(), next.get());
        now.swap(next);
    }
    std::printf("concentration in the middle: %.6f\n", now[cells / 2]);
}
