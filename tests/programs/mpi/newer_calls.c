// Built as a library, it uses a call of MPI 4.1 only if the MPI that it runs with has it. The
// program links one copy of that library, and loads another after MPI has started.
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

int can_flush(void);

#ifdef LIBRARY
__attribute__((weak)) extern int MPI_Buffer_flush(void);

static int could_flush_at_first;

__attribute__((constructor)) static void probe(void)
{
    could_flush_at_first = MPI_Buffer_flush != NULL;
}

int can_flush(void)
{
    return could_flush_at_first + (MPI_Buffer_flush != NULL);
}
#else
int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    int (*late_can_flush)(void) = dlsym(dlopen(arguments[1], RTLD_NOW), "can_flush");
    printf("%d %d\n", can_flush(), late_can_flush());
    MPI_Finalize();
}
#endif
