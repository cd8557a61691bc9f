// Smooths an image while keeping its edges. The loop over colour channels is parallel, and a grey
// image has only one.
#include "size.h"

#include <math.h>
#include <stdio.h>

enum { MOST_CHANNELS = 4, SIDE = 384, RADIUS = 3 };

typedef float plane[SIDE][SIDE];

static plane images[2][MOST_CHANNELS];

static void smooth_row(plane from, plane to, int y)
{
    for (int x = RADIUS; x < SIDE - RADIUS; x++) {
        float sum = 0, weights = 0;
        for (int dy = -RADIUS; dy <= RADIUS; dy++) {
            for (int dx = -RADIUS; dx <= RADIUS; dx++) {
                float value = from[y + dy][x + dx], step = value - from[y][x];
                float weight = expf(-step * step - 0.1f * (float)(dx * dx + dy * dy));
                sum += weight * value;
                weights += weight;
            }
        }
        to[y][x] = sum / weights;
    }
}

static void smooth(plane *from, plane *to, int channels)
{
#ifdef FIXED
#pragma omp parallel for collapse(2) schedule(dynamic)
#else
#pragma omp parallel for // FLAW
#endif
    for (int channel = 0; channel < channels; channel++)
        for (int y = RADIUS; y < SIDE - RADIUS; y++)
            smooth_row(from[channel], to[channel], y);
}

int main(int argc, char **argv)
{
    int passes = scaled(24, argc, argv), channels = 1;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            images[0][0][y][x] = (float)((x / 32 + y / 32) % 2) + 0.01f * (float)(x * y % 17);
    for (int pass = 0; pass < passes; pass++)
        smooth(images[pass % 2], images[1 - pass % 2], channels);
    printf("a pixel near the middle: %.4f\n", images[passes % 2][0][200][200]);
    return 0;
}
