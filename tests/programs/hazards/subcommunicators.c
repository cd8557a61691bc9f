// Works in communicators that number the ranks differently from the launcher.
#include "truth.h"

#include <mpi.h>

NOINLINE static int solve(void)
{
    int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
    threads++;
    return threads;
}

int main(int count, char **arguments)
{
    int level, rank, local_rank, own = 0, sum;
    MPI_Comm half;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    MPI_Comm_rank(half, &local_rank);
    for (int instance = 0; instance <= rank; instance++)
        own += solve();
    MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, half);
    printf("{\"%d\": [%d, %d]}\n", rank, local_rank, sum);
    MPI_Comm_free(&half);
    MPI_Finalize();
}
