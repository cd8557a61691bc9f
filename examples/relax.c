// Relaxes a nonlinear heat equation on a plate. The parallel loop is the inner one, so a team is
// forked and joined for each short row.
#include "size.h"

#include <math.h>
#include <stdio.h>

enum { ROWS = 512, COLUMNS = 256 };

static _Alignas(64) double plates[2][ROWS][COLUMNS];

static double relaxed(double (*plate)[COLUMNS], int row, int column)
{
    double mean = (plate[row - 1][column] + plate[row + 1][column] + plate[row][column - 1] +
                   plate[row][column + 1]) /
                  4;
    return mean + 1e-3 * exp(-mean);
}

static void sweep(double (*from)[COLUMNS], double (*to)[COLUMNS])
{
#ifdef FIXED
#pragma omp parallel for schedule(dynamic, 32)
#endif
    for (int row = 1; row < ROWS - 1; row++) {
#ifndef FIXED
#pragma omp parallel for // FLAW
#endif
        for (int column = 1; column < COLUMNS - 1; column++)
            to[row][column] = relaxed(from, row, column);
    }
}

int main(int argc, char **argv)
{
    int sweeps = scaled(300, argc, argv);
    for (int step = 0; step < sweeps; step++)
        sweep(plates[step % 2], plates[1 - step % 2]);
    printf("temperature in the middle: %.6f\n", plates[sweeps % 2][ROWS / 2][COLUMNS / 2]);
    return 0;
}
