// A sky survey in three steps, each slow for another reason. docs/tutorial.md mends them.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 2048, PIXELS = 4 * SIDE * SIDE, STARS = 12000, NIGHTS = 8 };
enum { CLASSES = 4, MOST_THREADS = 1024 };

static float image[SIDE][SIDE], dark[SIDE][SIDE];
static unsigned char kind[PIXELS];
static int counts[MOST_THREADS][CLASSES];
static double east[STARS], north[STARS], nearest[STARS];

static void calibrate(void)
{
#pragma omp parallel for
    for (int x = 0; x < SIDE; x++)
        for (int y = 0; y < SIDE; y++)
            image[y][x] += 1 - dark[y][x];
}

static void classify(void)
{
#pragma omp parallel for
    for (int pixel = 0; pixel < PIXELS; pixel++)
        counts[omp_get_thread_num() % MOST_THREADS][kind[pixel]]++;
}

static void find_nearest(void)
{
#pragma omp parallel for
    for (int star = 0; star < STARS; star++) {
        double least = SIDE * SIDE;
        for (int other = 0; other < star; other++) {
            double dx = east[star] - east[other], dy = north[star] - north[other];
            if (dx * dx + dy * dy < least)
                least = dx * dx + dy * dy;
        }
        nearest[star] = least;
    }
}

int main(void)
{
#pragma omp parallel for
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            dark[y][x] = (float)((x ^ y) % 8) / 16;
#pragma omp parallel for
    for (int pixel = 0; pixel < PIXELS; pixel++)
        kind[pixel] = (pixel + pixel / 5) % CLASSES;
    for (int star = 0; star < STARS; star++) {
        east[star] = drand48() * SIDE;
        north[star] = drand48() * SIDE;
    }

    for (int night = 0; night < NIGHTS; night++) {
        calibrate();
        classify();
        find_nearest();
    }

    long bright = 0;
    for (int thread = 0; thread < MOST_THREADS; thread++)
        bright += counts[thread][0];
    printf("corner %.3f, bright pixels %ld, nearest %.6f\n", image[SIDE - 1][SIDE - 2], bright,
           nearest[STARS - 1]);
}
