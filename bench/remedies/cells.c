// Forces between the particles of each cell, in one long region. The first cells are crowded.
#include <stdio.h>

enum { CELLS = 512, MOST = 64, STEPS = 300 };
static double position[CELLS][MOST], force[CELLS][MOST];
static int crowd[CELLS];

int main(void)
{
    for (int cell = 0; cell < CELLS; cell++) {
        crowd[cell] = cell < CELLS / 5 ? MOST - cell % 9 : 12 + cell % 7;
        for (int at = 0; at < MOST; at++)
            position[cell][at] = at + (cell % 13) / 13.0;
    }
#pragma omp parallel
    for (int step = 0; step < STEPS; step++) {
#pragma omp for
        for (int cell = 0; cell < CELLS; cell++) {
            for (int one = 0; one < crowd[cell]; one++) {
                for (int other = 0; other < crowd[cell]; other++) {
                    double gap = position[cell][one] - position[cell][other];
                    force[cell][one] += gap / (gap * gap + 1);
                }
            }
        }
    }
    printf("%.6f\n", force[3][5]);
    return 0;
}
