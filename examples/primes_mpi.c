// Counts primes by trial division, with MPI across ranks and OpenMP within each. Every rank takes
// an equal range of numbers, but larger numbers cost more, so all wait for the last rank.
#include "size.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>

enum { BLOCK = 500 };

static bool is_prime(int number)
{
    for (int divisor = 2; divisor <= number / 2; divisor++)
        if (number % divisor == 0)
            return false;
    return number > 1;
}

static int count_primes(int first_block, int end_block, int stride)
{
    int count = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : count) // FLAW: unequal among ranks
    for (int block = first_block; block < end_block; block += stride)
        for (int number = block * BLOCK; number < (block + 1) * BLOCK; number++)
            count += is_prime(number);
    return count;
}

int main(int argc, char **argv)
{
    int provided, rank, ranks, total;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int blocks = scaled(400, argc, argv);
#ifdef FIXED
    int count = count_primes(rank, blocks, ranks);
#else
    int count = count_primes(blocks * rank / ranks, blocks * (rank + 1) / ranks, 1);
#endif
    MPI_Allreduce(&count, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d primes below %d\n", total, blocks * BLOCK);
    MPI_Finalize();
    return 0;
}
