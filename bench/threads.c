// Starts and ends very many threads, and prints the seconds that this took.
// Usage: threads short|nested COUNT
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *brief(void *unused)
{
    for (volatile int step = 0; step < 5000; step++)
        continue;
    return unused;
}

static void short_threads(long count)
{
    for (; count > 0; count--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, brief, NULL) != 0 || pthread_join(thread, NULL) != 0)
            abort();
    }
}

// libgomp starts a thread for each of these inner teams.
static void nested_teams(long count)
{
    omp_set_max_active_levels(2);
    for (; count > 0; count--) {
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
        __asm__ volatile("");
    }
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    double began = omp_get_wtime();
    (strcmp(arguments[1], "nested") == 0 ? nested_teams : short_threads)(atol(arguments[2]));
    printf("%.6f\n", omp_get_wtime() - began);
    return 0;
}
