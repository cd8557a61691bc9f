// A small N-body simulation. The planted flaw: each pair of stars is visited once, so the loop over
// pairs is a triangle, and a static schedule gives the first thread most of it.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { STARS = 3000, STEPS = 60 };

static const double time_step = 1e-3, softening = 1e-2;
static double position[STARS][3], velocity[STARS][3], force[3 * STARS];

static void scatter_stars(void)
{
    srand48(1);
    for (int star = 0; star < STARS; star++) {
        double radius = 0.1 + drand48(), angle = 2 * M_PI * drand48();
        position[star][0] = radius * cos(angle);
        position[star][1] = radius * sin(angle);
        position[star][2] = 0.05 * (drand48() - 0.5);
        velocity[star][0] = -0.5 * sin(angle);
        velocity[star][1] = 0.5 * cos(angle);
    }
}

static void attract(int a, int b, double *forces)
{
    double apart[3], squared = softening;
    for (int axis = 0; axis < 3; axis++) {
        apart[axis] = position[b][axis] - position[a][axis];
        squared += apart[axis] * apart[axis];
    }
    double strength = 1 / (STARS * squared * sqrt(squared));
    for (int axis = 0; axis < 3; axis++) {
        forces[3 * a + axis] += strength * apart[axis];
        forces[3 * b + axis] -= strength * apart[axis];
    }
}

static void compute_forces(void)
{
#pragma omp parallel for reduction(+ : force)
    for (int a = 0; a < STARS; a++)
        for (int b = a + 1; b < STARS; b++)
            attract(a, b, force);
}

static void move_stars(void)
{
#pragma omp parallel for
    for (int star = 0; star < STARS; star++) {
        for (int axis = 0; axis < 3; axis++) {
            velocity[star][axis] += time_step * force[3 * star + axis];
            position[star][axis] += time_step * velocity[star][axis];
            force[3 * star + axis] = 0;
        }
    }
}

static double kinetic_energy(void)
{
    double energy = 0;
    for (int star = 0; star < STARS; star++)
        for (int axis = 0; axis < 3; axis++)
            energy += velocity[star][axis] * velocity[star][axis] / (2 * STARS);
    return energy;
}

int main(void)
{
    scatter_stars();
    for (int step = 0; step < STEPS; step++) {
        compute_forces();
        move_stars();
    }
    printf("kinetic energy after %d steps: %.6f\n", STEPS, kinetic_energy());
    return 0;
}
