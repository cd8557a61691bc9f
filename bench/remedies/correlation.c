// The autocorrelation of a signal. Longer lags have fewer terms.
#include <stdio.h>

enum { LENGTH = 6000, WINDOWS = 20 };
static double wave[LENGTH], correlation[LENGTH];

int main(void)
{
    for (int window = 0; window < WINDOWS; window++) {
        for (int at = 0; at < LENGTH; at++)
            wave[at] = (at * 37 + window) % 101;
#pragma omp parallel for
        for (int lag = 0; lag < LENGTH; lag++) {
            double sum = 0;
            for (int at = lag; at < LENGTH; at++)
                sum += wave[at] * wave[at - lag];
            correlation[lag] += sum;
        }
    }
    printf("%.0f\n", correlation[17]);
    return 0;
}
