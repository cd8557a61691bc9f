// Steps a ring of coupled pendulums. It asks for eight threads for each CPU, so at every step the
// team waits until the scheduler has given each of them a turn.
#include "size.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>

enum { PENDULUMS = 16384 };

static double angles[2][PENDULUMS], speeds[PENDULUMS];

static void swing(const double *now, double *next)
{
#ifdef FIXED
#pragma omp parallel for
#else
#pragma omp parallel for num_threads(8 * omp_get_num_procs()) // FLAW
#endif
    for (int at = 0; at < PENDULUMS; at++) {
        double left = now[(at + PENDULUMS - 1) % PENDULUMS], right = now[(at + 1) % PENDULUMS];
        speeds[at] += 0.01 * (sin(left - now[at]) + sin(right - now[at]) - sin(now[at]));
        next[at] = now[at] + 0.01 * speeds[at];
    }
}

int main(int argc, char **argv)
{
    int steps = scaled(1500, argc, argv);
    for (int at = 0; at < PENDULUMS; at++)
        angles[0][at] = sin(at);
    for (int step = 0; step < steps; step++)
        swing(angles[step % 2], angles[1 - step % 2]);
    printf("angle of the first pendulum: %.6f\n", angles[steps % 2][0]);
    return 0;
}
