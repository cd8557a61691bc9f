// Opens ten million short regions a minute, for the number of seconds that it is given.
#include <omp.h>
#include <stdlib.h>

#define REGION_S 6e-6

static void compute_until(double time)
{
    volatile double value = 1;
    while (omp_get_wtime() < time)
        for (int step = 0; step < 20; step++)
            value = (value + 2 / value) / 2;
}

int main(int count, char **arguments)
{
    double began = omp_get_wtime(), seconds = count > 1 ? atof(arguments[1]) : 1;
    for (long region = 1; (double)region * REGION_S < seconds; region++) {
#pragma omp parallel
        compute_until(began + (double)region * REGION_S);
    }
}
