// Each rank opens a region a number of times of its own, and times it. With "abort", rank 1 ends
// the job.
#include "truth.h"

#include <mpi.h>
#include <omp.h>

NOINLINE static void solve(void)
{
#pragma omp parallel num_threads(2)
    sleep_s(0.05);
}

int main(int count, char **arguments)
{
    int level, rank;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    omp_get_max_threads();
    double began = wall_s();
    for (int instance = 0; instance < 10 + rank; instance++)
        solve();
    printf("{\"%d\": {\"instances\": %d, \"elapsed_s\": %.9f}}\n", rank, 10 + rank,
           wall_s() - began);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    if (count > 1 && rank == 1)
        MPI_Abort(MPI_COMM_WORLD, 9);
    MPI_Finalize();
}
