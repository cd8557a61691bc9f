// Each rank opens a region a number of times of its own, and times it from within and from
// without. With "abort", rank 1 ends the job.
#include "truth.h"

#include <mpi.h>
#include <omp.h>

static double inner_s[2];

NOINLINE static void solve(void)
{
#pragma omp parallel num_threads(2)
    inner_s[omp_get_thread_num()] += sleep_s(0.05);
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
    printf("{\"%d\": {\"instances\": %d, \"inner_s\": %.9f, \"outer_s\": %.9f}}\n", rank, 10 + rank,
           inner_s[0], wall_s() - began);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    if (count > 1 && rank == 1) {
        // The launcher kills the recorders too, and their spools may be a second behind.
        sleep_s(0.5);
        MPI_Abort(MPI_COMM_WORLD, 9);
    }
    MPI_Finalize();
}
