// Marches rays towards a lattice of spheres, which fills only the lower part of the image.
#include <math.h>
#include <stdio.h>

enum { WIDTH = 320, HEIGHT = 200, FRAMES = 6 };
static float image[HEIGHT][WIDTH];

static float march(float right, float down, float shift)
{
    float depth = 0;
    for (int step = 0; step < 60 && down * depth > -2; step++) {
        float x = right * depth + shift, y = down * depth - 3;
        x -= floorf(x) + 0.5F;
        float z = depth - floorf(depth) - 0.5F;
        depth += (sqrtf(x * x + y * y + z * z) - 0.3F) / 2;
    }
    return depth;
}

int main(void)
{
    for (int frame = 0; frame < FRAMES; frame++) {
#pragma omp parallel for
        for (int row = 0; row < HEIGHT; row++)
            for (int column = 0; column < WIDTH; column++)
                image[row][column] = march((float)column / WIDTH - 0.5F,
                                           (float)row / HEIGHT - 0.45F, (float)frame / 10);
    }
    printf("%.3f\n", image[HEIGHT - 9][7]);
    return 0;
}
