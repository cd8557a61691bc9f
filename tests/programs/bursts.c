// Uses one critical section in two bursts, with pauses around them, and prints when it did.
// Times count from the one use of another critical section, at the start.
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

static long calls;

static void use_for(double seconds)
{
    for (double end = omp_get_wtime() + seconds; omp_get_wtime() < end; usleep(500)) {
#pragma omp critical(bursts) // [bursts]
        calls++;
    }
}

int main(void)
{
    double origin = 0, began[2], ended[2];
    long counts[2];
#pragma omp parallel num_threads(2)
#pragma omp master
    {
#pragma omp critical(origin) // [origin]
        origin = omp_get_wtime();
    }
    for (int burst = 0; burst < 2; burst++) {
        usleep(burst ? 900000 : 200000);
        calls = 0;
        began[burst] = omp_get_wtime() - origin;
#pragma omp parallel num_threads(2)
        use_for(0.2);
        ended[burst] = omp_get_wtime() - origin;
        counts[burst] = calls;
    }
    usleep(200000);
    printf("{\"began\": [%f, %f], \"ended\": [%f, %f], \"counts\": [%ld, %ld]}\n", began[0],
           began[1], ended[0], ended[1], counts[0], counts[1]);
}
