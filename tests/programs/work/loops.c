// Loops that are slow for one reason each, and with -DFIXED their remedies.
//
// Usage: loops NAME [SECONDS]. It repeats the named step for that long, and prints what it did.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

#define STEP __attribute__((noinline)) static

// LARGE doubles exceed any cache, and a few arrays of SMALL fit the first.
enum { LARGE = 1 << 24, SMALL = 1024, SIDE = 2048, ROWS = 16, REPEATS = 200 };

struct particle {
    double x, others[15];
};

struct image {
    int width;
    unsigned char *pixels, *overlay;
};

static double *large, *other, result;
static uint32_t *order;
static float table[ROWS][SMALL], weights[SMALL];
static double values[ROWS][SMALL], outputs[ROWS][SMALL];
static unsigned char pixels[ROWS][SMALL], overlay[SMALL];
static struct image images[ROWS];

// The compiler must not know these.
static volatile double two = 2, three = 3;
static volatile unsigned buckets = 1024;

// Each step gives the number of iterations of its hot loop.

STEP double columns(void)
{
#pragma omp parallel for
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
#ifdef FIXED
            large[i * SIDE + j] += i;
#else
            large[j * SIDE + i] += i; // CAUSE columns
#endif
    return SIDE * SIDE;
}

STEP double particles(void)
{
    enum { COUNT = LARGE * sizeof(double) / sizeof(struct particle) };
    struct particle *all = (struct particle *)large;
#pragma omp parallel for firstprivate(all)
    for (int i = 0; i < COUNT; i++)
#ifdef FIXED
        ((double *)all)[i] += 0.5;
#else
        all[i].x += 0.5;              // CAUSE particles
#endif
    return COUNT;
}

STEP double gather(void)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < LARGE / 8; i++)
        sum += large[order[i]]; // CAUSE gather
    result += sum;
    return LARGE / 8.0;
}

STEP double scatter(void)
{
#pragma omp parallel for
    for (int i = 0; i < LARGE / 8; i++)
        large[order[i]] += 1; // CAUSE scatter
    return LARGE / 8.0;
}

STEP double sweeps(void)
{
    enum { SWEEPS = 16 };
    double *x = large, *v = other;
#ifdef FIXED
#pragma omp parallel for firstprivate(x, v)
    for (int block = 0; block < LARGE; block += SMALL)
        for (int sweep = 0; sweep < SWEEPS; sweep++)
#pragma omp simd
            for (int i = block; i < block + SMALL; i++)
                x[i] += sweep * v[i];
#else
    for (int sweep = 0; sweep < SWEEPS; sweep++)
#pragma omp parallel for simd firstprivate(x, v, sweep)
        for (int i = 0; i < LARGE; i++)
            x[i] += sweep * v[i]; // CAUSE sweeps
#endif
    return (double)SWEEPS * LARGE;
}

STEP double damping(void)
{
    enum { STEPS = 16 };
#ifdef FIXED
    enum { BLOCK = SMALL };
#else
    enum { BLOCK = LARGE / 2 };
#endif
#pragma omp parallel for
    for (int block = 0; block < LARGE; block += BLOCK) {
        double *x = large + block;
        for (int step = 0; step < STEPS; step++)
#pragma omp simd
            for (int i = 0; i < BLOCK; i++)
                x[i] = 0.5 * x[i] + step; // CAUSE damping
    }
    return (double)STEPS * LARGE;
}

// Of the five rows that an iteration reads, four are in a cache by then.
STEP double heat(void)
{
    enum { N = 256, STEPS = 8 };
#ifdef FIXED
    enum { PLANES = 6, PASSES = STEPS * 64 };
#else
    enum { PLANES = N, PASSES = STEPS };
#endif
    double(*old)[N][N] = (void *)large, (*fresh)[N][N] = (void *)other;
    for (int pass = 0; pass < PASSES; pass++)
#pragma omp parallel for firstprivate(old, fresh)
        for (int k = 1; k < PLANES - 1; k++)
            for (int j = 1; j < N - 1; j++)
#pragma omp simd
                for (int i = 1; i < N - 1; i++)                                    // CAUSE heat
                    fresh[k][j][i] =                                               // CAUSE heat
                        (old[k - 1][j][i] + old[k + 1][j][i] + old[k][j - 1][i] +  // CAUSE heat
                         old[k][j + 1][i] + old[k][j][i - 1] + old[k][j][i + 1]) * // CAUSE heat
                        0.125;
    return (double)PASSES * (PLANES - 2) * (N - 2) * (N - 2);
}

STEP double dot(void)
{
#pragma omp parallel for
    for (int row = 0; row < ROWS; row++)
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            float sum = (float)outputs[row][0];
#ifdef FIXED
#pragma omp simd reduction(+ : sum)
#endif
            for (int i = 0; i < SMALL; i++) // CAUSE dot
                sum += table[row][i] * weights[i];
            outputs[row][0] = 1e-9 * sum;
        }
    return ROWS * REPEATS * SMALL;
}

__attribute__((noinline)) void blend_image(struct image *image)
{
#ifdef FIXED
    unsigned char *to = image->pixels, *from = image->overlay;
    int width = image->width;
#pragma omp simd
    for (int x = 0; x < width; x++)
        to[x] += from[x];
#else
    for (int x = 0; x < image->width; x++) // CAUSE blend
        image->pixels[x] += image->overlay[x];
#endif
}

STEP double blend(void)
{
#pragma omp parallel for
    for (int row = 0; row < ROWS; row++)
        for (int repeat = 0; repeat < REPEATS; repeat++)
            blend_image(&images[row]);
    return ROWS * REPEATS * SMALL;
}

static void flush_if_fixed(void)
{
#if defined(FIXED) && defined(__x86_64__)
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
#endif
}

// The signal dies away to the least subnormal number, and stays there.
STEP double echo(void)
{
#pragma omp parallel for
    for (int row = 0; row < ROWS; row++) {
        flush_if_fixed();
        float level = 1e-36f;
        for (int repeat = 0; repeat < REPEATS; repeat++)
            for (int i = 0; i < SMALL; i++) // CAUSE echo
                table[row][i] = level = level * 0.9f;
    }
    return ROWS * REPEATS * SMALL;
}

STEP double normalise(void)
{
#pragma omp parallel for
    for (int row = 0; row < ROWS; row++)
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            double norm = three + repeat;
#ifdef FIXED
            for (int i = 0; i < SMALL; i++)
                outputs[row][i] = values[row][i] * (1 / norm);
#else
            for (int i = 0; i < SMALL; i++) // CAUSE normalise
                outputs[row][i] = values[row][i] / norm;
#endif
        }
    return ROWS * REPEATS * SMALL;
}

STEP double hashes(void)
{
    uint64_t sum = 0, size = buckets;
#pragma omp parallel for reduction(+ : sum) firstprivate(size)
    for (int row = 0; row < ROWS; row++)
        for (uint64_t i = 0; i < REPEATS * SMALL; i++) // CAUSE hashes
#ifdef FIXED
            sum += i * 0x9e3779b97f4a7c15 & (size - 1);
#else
            sum += i * 0x9e3779b97f4a7c15 % size;
#endif
    result += (double)sum;
    return ROWS * REPEATS * SMALL;
}

STEP double squares(void)
{
    double exponent = two;
#pragma omp parallel for firstprivate(exponent)
    for (int row = 0; row < ROWS; row++)
        for (int repeat = 0; repeat < REPEATS; repeat++)
            for (int i = 0; i < SMALL; i++) // CAUSE squares
#ifdef FIXED
                outputs[row][i] += values[row][i] * values[row][i];
#else
                outputs[row][i] += pow(values[row][i], exponent);
#endif
    return ROWS * REPEATS * SMALL;
}

STEP double waves(void)
{
#pragma omp parallel for
    for (int row = 0; row < ROWS; row++) {
#ifdef FIXED
        static _Thread_local double sines[SMALL];
        for (int i = sines[1] ? SMALL : 0; i < SMALL; i++)
            sines[i] = sin(0.01 * i);
#endif
        for (int repeat = 0; repeat < REPEATS; repeat++)
            for (int i = 0; i < SMALL; i++) // CAUSE waves
#ifdef FIXED
                outputs[row][i] += repeat * sines[i];
#else
                outputs[row][i] += repeat * sin(0.01 * i);
#endif
    }
    return ROWS * REPEATS * SMALL;
}

// Nothing is wrong with the source of the last two: only flags can make them slow.

STEP double polynomial(void)
{
#pragma omp parallel for // CAUSE polynomial
    for (int row = 0; row < ROWS; row++)
        for (int repeat = 0; repeat < REPEATS; repeat++)
#pragma omp simd                                                     // CAUSE polynomial
            for (int i = 0; i < SMALL; i++) {                        // CAUSE polynomial
                float x = weights[i];                                // CAUSE polynomial
                table[row][i] +=                                     // CAUSE polynomial
                    (((x * 0.1f + 0.2f) * x + 0.3f) * x + 0.4f) * x; // CAUSE polynomial
            }
    return ROWS * REPEATS * SMALL;
}

STEP double mixing(void)
{
#pragma omp parallel for // CAUSE mixing
    for (int row = 0; row < ROWS; row++)
        for (int repeat = 0; repeat < REPEATS; repeat++)
#pragma omp simd                                                                    // CAUSE mixing
            for (int i = 0; i < SMALL; i++)                                         // CAUSE mixing
                pixels[row][i] = ((pixels[row][i] ^ overlay[i]) + repeat) * 5 >> 1; // CAUSE mixing
    return ROWS * REPEATS * SMALL;
}

static const struct step {
    const char *name;
    double (*run)(void);
    int large_arrays;
} steps[] = {
    {"columns", columns, 1}, {"particles", particles, 1},
    {"gather", gather, 1},   {"scatter", scatter, 1},
    {"sweeps", sweeps, 2},   {"damping", damping, 1},
    {"dot", dot, 0},         {"blend", blend, 0},
    {"echo", echo, 0},       {"normalise", normalise, 0},
    {"hashes", hashes, 0},   {"squares", squares, 0},
    {"waves", waves, 0},     {"polynomial", polynomial, 0},
    {"mixing", mixing, 0},   {"heat", heat, 2},
};

static double *filled(void)
{
    double *array = malloc(LARGE * sizeof *array);
#pragma omp parallel for
    for (int i = 0; i < LARGE; i++)
        array[i] = 1;
    return array;
}

static void prepare(const struct step *step)
{
    for (int row = 0; row < ROWS; row++) {
        images[row] = (struct image){SMALL, pixels[row], overlay};
        for (int i = 0; i < SMALL; i++)
            values[row][i] = table[row][i] = weights[i] = overlay[i] = 1 + i % 7;
    }
    if (!step->large_arrays)
        return;
    large = filled();
    other = step->large_arrays > 1 ? filled() : NULL;
    order = malloc(LARGE / 8 * sizeof *order);
#pragma omp parallel for
    for (uint32_t i = 0; i < LARGE / 8; i++)
#ifdef FIXED
        order[i] = i;
#else
        order[i] = i * 2654435761u % LARGE;
#endif
}

// This also works in a build without OpenMP.
static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
    for (const struct step *step = steps; step < steps + sizeof steps / sizeof *steps; step++) {
        if (argc < 2 || strcmp(argv[1], step->name) != 0)
            continue;
        prepare(step);
        double seconds = argc > 2 ? atof(argv[2]) : 0.4, began = now(), iterations = 0;
        while (now() - began < seconds)
            iterations += step->run();
        printf("{\"iterations\": %.0f, \"seconds\": %f, \"result\": %d}\n", iterations,
               now() - began, result + outputs[1][1] + table[1][1] + pixels[1][1] > 0);
        return 0;
    }
    return 2;
}
