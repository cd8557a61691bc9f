// Rank 1 waits for rank 0 in one call after another, and prints how long each took. With the
// argument "unhooked" it computes and waits in turns, through the profiling interface.
#include "recorder/queued.h"
#include "truth.h"

#include <mpi.h>
#include <string.h>

static int rank;

#define WAIT_IN(call, ...)                    \
    do {                                      \
        if (rank == 0)                        \
            sleep_s(0.03);                    \
        double began = wall_s();              \
        if (call(__VA_ARGS__) != MPI_SUCCESS) \
            abort();                          \
        if (rank == 1)                        \
            truth(#call, wall_s() - began);   \
    } while (0)

static void wait_in_hooked_calls(void)
{
    MPI_Comm world = MPI_COMM_WORLD, made;
    int other = 1 - rank, weight = 1, sum, *base;
    WAIT_IN(MPI_Comm_split_type, world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made);
    WAIT_IN(MPI_Dist_graph_create_adjacent, world, 1, &other, &weight, 1, &other, &weight,
            MPI_INFO_NULL, 0, &made);
    MPI_Win window;
    WAIT_IN(MPI_Win_allocate, sizeof *base, sizeof *base, MPI_INFO_NULL, world, &base, &window);
    MPI_Win_free(&window);
    MPI_File file;
    MPI_File_open(world, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    WAIT_IN(MPI_File_set_view, file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    WAIT_IN(MPI_File_write_ordered, file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
#if MPI_VERSION >= 4
    WAIT_IN(MPI_Barrier_init, world, MPI_INFO_NULL, &(MPI_Request){0});
    MPI_Group group;
    MPI_Comm_group(world, &group);
    WAIT_IN(MPI_Comm_create_from_group, group, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, &made);
#endif
#ifdef MPICH
    WAIT_IN(MPI_Allreduce_c, &weight, &sum, 1, MPI_INT, MPI_SUM, world);
#else
    WAIT_IN(MPI_Allreduce, &weight, &sum, 1, MPI_INT, MPI_SUM, world);
#endif
    if (sum != 2)
        abort();
}

NOINLINE static void wait_in_unhooked_calls(void)
{
    double computed_s = 0, waited_s = 0;
    for (int step = 0; step < 3; step++) {
        if (rank == 0)
            sleep_s(0.3);
        else
            computed_s += BURN_WALL(0.1);
        double began = wall_s();
        PMPI_Barrier(MPI_COMM_WORLD); // The unhooked call.
        waited_s += wall_s() - began;
    }
    // Reading MPI's clock is work.
    double began = MPI_Wtime();
    while (rank == 1 && MPI_Wtime() < began + 0.1) {
    }
    if (rank == 1) {
        truth("computed_s", computed_s + MPI_Wtime() - began);
        truth("waited_s", waited_s);
    }
}

int main(int count, char **arguments)
{
    double loading_s = cpu_s() + queued_s();
    int level;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (count > 1 && strcmp(arguments[1], "unhooked") == 0) {
#ifdef _OPENMP
#pragma omp parallel num_threads(1)
#endif
        wait_in_unhooked_calls();
    } else {
        wait_in_hooked_calls();
    }
    if (count > 1 && rank == 1)
        truth("loading_s", loading_s);
    fflush(stdout);
    MPI_Finalize();
}
