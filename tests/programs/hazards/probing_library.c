// A library whose constructor asks whether the process has OpenMP or MPI, and that acts on the
// answer later. The program links one copy of it, and loads another.
#include <dlfcn.h>
#include <stdio.h>

void report(void);

#ifdef LIBRARY
__attribute__((weak)) extern int MPI_Barrier(void *), omp_test_lock(void *);

static int has_mpi, has_openmp;

__attribute__((constructor)) static void probe(void)
{
    has_mpi = MPI_Barrier != NULL;
    has_openmp = omp_test_lock != NULL;
}

void report(void)
{
    long lock = 0;
    printf("%d %d\n", has_mpi ? MPI_Barrier(NULL) : -1, has_openmp ? omp_test_lock(&lock) : -1);
}
#else
int main(int count, char **arguments)
{
    report();
    void (*late_report)(void) = dlsym(dlopen(arguments[count - 1], RTLD_LAZY), "report");
    late_report();
}
#endif
