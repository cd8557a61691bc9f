// Each thread computes and sleeps, and reports the kernel's own figures for itself.
// Arguments: seconds of CPU time, and of sleep, for each thread.
#define _GNU_SOURCE
#include "queued.h"
#include "truth.h"

#include <omp.h>
#include <unistd.h>

enum { MOST_THREADS = 64, ROUNDS = 5 };

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    double busy = atof(arguments[1]), asleep = atof(arguments[2]);
    double tids[MOST_THREADS], cpu[MOST_THREADS], queued[MOST_THREADS];
    double first_cpu = cpu_s(), first_queued = queued_s();
    int threads = 0;
#pragma omp parallel
    {
        int self = omp_get_thread_num();
        for (int round = 0; round < ROUNDS; round++) {
            BURN_CPU(busy / ROUNDS);
            if (asleep > 0)
                sleep_s(asleep / ROUNDS);
        }
#pragma omp single
        threads = omp_get_num_threads();
        tids[self] = gettid();
        cpu[self] = cpu_s() - (self == 0 ? first_cpu : 0);
        queued[self] = queued_s() - (self == 0 ? first_queued : 0);
    }
    truth_list("tids", tids, threads);
    truth_list("cpu_s", cpu, threads);
    truth_list("preempted_s", queued, threads);
}
