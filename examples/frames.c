// Measures the spectrum of each frame of a recording, as one task a frame. All tasks use one
// scratch buffer, and the dependence on it makes them run one after another.
#include "size.h"

#include <math.h>
#include <stdio.h>

enum { SAMPLES = 512, BANDS = 256 };

static int loudest_band(int frame, double *scratch)
{
    for (int at = 0; at < SAMPLES; at++)
        scratch[at] = sin((0.2 + 0.001 * frame) * at) * sin(M_PI * at / SAMPLES);
    int loudest = 0;
    double most = 0;
    for (int band = 0; band < BANDS; band++) {
        double real = 0, imaginary = 0;
        for (int at = 0; at < SAMPLES; at++) {
            real += scratch[at] * cos(M_PI * band * at / BANDS);
            imaginary += scratch[at] * sin(M_PI * band * at / BANDS);
        }
        if (hypot(real, imaginary) > most) {
            most = hypot(real, imaginary);
            loudest = band;
        }
    }
    return loudest;
}

int main(int argc, char **argv)
{
    int frames = scaled(300, argc, argv), *bands = calloc(frames, sizeof *bands);
    double scratch[SAMPLES] = {0};
    if (!bands)
        return 1;
#pragma omp parallel
#pragma omp single
    for (int frame = 0; frame < frames; frame++) {
#ifdef FIXED
#pragma omp task private(scratch)
#else
#pragma omp task depend(inout : scratch) // FLAW
#endif
        bands[frame] = loudest_band(frame, scratch);
    }
    printf("the tone rises from band %d to band %d\n", bands[0], bands[frames - 1]);
    free(bands);
    return 0;
}
