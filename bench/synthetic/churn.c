// Starts and joins threads that live for a millisecond, for the number of seconds that it is given.
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

static void *work(void *unused)
{
    for (double end = omp_get_wtime() + 1e-3; omp_get_wtime() < end;)
        continue;
    return unused;
}

int main(int count, char **arguments)
{
    double end = omp_get_wtime() + (count > 1 ? atof(arguments[1]) : 1);
    while (omp_get_wtime() < end) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, NULL) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
    }
}
