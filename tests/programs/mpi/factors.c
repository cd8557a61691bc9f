// Two ranks of two threads lose time in each of the ways that POP's efficiencies tell apart. They
// sleep for their work, so that they need few CPUs. Each prints its own times.
#include "recorder/queued.h"
#include "truth.h"

#include <mpi.h>
#include <omp.h>

int main(int count, char **arguments)
{
    double loading_s = cpu_s() + queued_s();
    int level, rank;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double serial_s = loading_s + sleep_s(0.2), work_s = 0, began = wall_s();
#pragma omp parallel num_threads(2) reduction(+ : work_s)
    work_s += sleep_s((omp_get_thread_num() == 0 ? 0.4 : 0.1) * (1 + rank));
    printf("{\"%d\": {\"serial_s\": %f, \"region_s\": %f, \"work_s\": %f}}\n", rank, serial_s,
           wall_s() - began, work_s);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}
