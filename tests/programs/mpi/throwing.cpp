// An error handler throws out of an MPI call, and the program goes on to compute and to call MPI.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include "truth.h"

#include <mpi.h>

static void throw_code(MPI_Comm *, int *code, ...)
{
    throw *code;
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(throw_code, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    try {
        const int missing_rank = 99;
        MPI_Send(&count, 1, MPI_INT, missing_rank, 0, MPI_COMM_WORLD);
    } catch (int) {
        truth("computed_s", BURN_WALL(0.2));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}
