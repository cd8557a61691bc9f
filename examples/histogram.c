// Counts the four bases in a long genome. Each thread has counters of its own, but they lie in the
// same cache line as its neighbours': false sharing.
#include "size.h"

#include <omp.h>
#include <stdint.h>
#include <stdio.h>

enum { BASES = 4, MOST_THREADS = 1024, READ_LENGTH = 100000 };

static void count_read(uint64_t state, unsigned *counts)
{
    for (int at = 0; at < READ_LENGTH; at++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        counts[state >> 62]++; // FLAW
    }
}

int main(int argc, char **argv)
{
    int reads = scaled(4000, argc, argv);
    unsigned totals[BASES] = {0};
#ifdef FIXED
#pragma omp parallel for schedule(dynamic) reduction(+ : totals)
    for (int read = 0; read < reads; read++)
        count_read(read, totals);
#else
    static _Alignas(64) unsigned counts[MOST_THREADS][BASES];
#pragma omp parallel for schedule(dynamic)
    for (int read = 0; read < reads; read++)
        count_read(read, counts[omp_get_thread_num() % MOST_THREADS]);
    for (int thread = 0; thread < MOST_THREADS; thread++)
        for (int base = 0; base < BASES; base++)
            totals[base] += counts[thread][base];
#endif
    printf("A %u, C %u, G %u, T %u\n", totals[0], totals[1], totals[2], totals[3]);
    return 0;
}
