// Rank 1 takes three times as long as the others, in a region or, without OpenMP, in serial code.
// Each rank prints the time that it took.
#include "truth.h"

#include <mpi.h>

NOINLINE static void relax(double seconds)
{
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
#endif
    BURN_WALL(seconds);
}

int main(int count, char **arguments)
{
    int level, rank;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double began = wall_s();
    relax(rank == 1 ? 0.9 : 0.3);
    printf("{\"%d\": %.6f}\n", rank, wall_s() - began);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}
