// Looks up records in a table far larger than the caches. Nearly all the time is the wait for one
// load, yet a timer's samples land on the cheap line after it:
//
//     gcc -O2 -g -fopenmp examples/cache_miss.c -o cache_miss
//     ompscope record -- ./cache_miss
//     ompscope annotate follow
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { RECORDS = 1 << 23, WALKS = 64 };

static uint64_t follow(const uint64_t *links, uint64_t record, long steps)
{
    uint64_t checksum = 0;
    for (long step = 0; step < steps; step++) {
        record = links[record];
        checksum += record;
        checksum ^= checksum >> 7;
    }
    return checksum;
}

int main(int count, char **arguments)
{
    long steps = count > 1 ? strtol(arguments[1], NULL, 10) : 100000;
    uint64_t *links = malloc(RECORDS * sizeof *links);
    if (!links)
        return 1;
        // One cycle through all records, in an order that no prefetcher guesses.
#pragma omp parallel for
    for (uint64_t record = 0; record < RECORDS; record++)
        links[record] = (record * 1664525U + 1013904223U) % RECORDS;

    uint64_t checksum = 0;
#pragma omp parallel for reduction(^ : checksum)
    for (uint64_t walk = 0; walk < WALKS; walk++)
        checksum ^= follow(links, walk, steps);
    printf("checksum %llx\n", (unsigned long long)checksum);
    free(links);
    return 0;
}
