// Zooms into the upper half of the Mandelbrot set. Rows near the real axis take far longer than the
// others, and a static schedule gives them all to the last thread.
#include "size.h"

#include <stdio.h>

enum { WIDTH = 600, HEIGHT = 400, MOST_STEPS = 500 };

static int image[HEIGHT][WIDTH];

static int escape_time(double real, double imaginary)
{
    double x = 0, y = 0;
    int steps = 0;
    for (; steps < MOST_STEPS && x * x + y * y < 4; steps++) {
        double next = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next;
    }
    return steps;
}

static void render(double pixel)
{
#ifdef FIXED
#pragma omp parallel for schedule(dynamic, 1 + (HEIGHT) / 1024)
#else
#pragma omp parallel for // FLAW
#endif
    for (int row = 0; row < HEIGHT; row++)
        for (int column = 0; column < WIDTH; column++)
            image[row][column] = escape_time((column - 400) * pixel, (HEIGHT - row) * pixel);
}

int main(int argc, char **argv)
{
    int frames = scaled(12, argc, argv);
    long inside = 0;
    for (int frame = 0; frame < frames; frame++) {
        render(0.0036 - 0.0004 * frame / frames);
        for (int column = 0; column < WIDTH; column++)
            inside += image[HEIGHT - 1][column] == MOST_STEPS;
    }
    printf("%ld points of the real axis are in the set\n", inside);
    return 0;
}
