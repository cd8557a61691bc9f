// Makes the calls that GCC 17 makes for a barrier and a reduction. Built with -DLIBRARY, it adds
// them to an older libgomp, and then goes past the agent as libgomp's calls of its own code do.
#include "truth.h"

#include <dlfcn.h>
#include <omp.h>

void GOMP_barrier_ext(int kind);
void GOMP_reduction_start(void);
void GOMP_reduction_end(void);

#ifdef LIBRARY
static void (*barrier)(void), (*atomic_start)(void), (*atomic_end)(void);

__attribute__((constructor)) static void find_functions(void)
{
    void *runtime = dlopen("libgomp.so.1", RTLD_NOW);
    barrier = (void (*)(void))dlsym(runtime, "GOMP_barrier");
    atomic_start = (void (*)(void))dlsym(runtime, "GOMP_atomic_start");
    atomic_end = (void (*)(void))dlsym(runtime, "GOMP_atomic_end");
}

void GOMP_barrier_ext(int kind)
{
    barrier();
}

void GOMP_reduction_start(void)
{
    atomic_start();
}

void GOMP_reduction_end(void)
{
    atomic_end();
}
#else
int main(void)
{
    double work = 0, merging = 0;
#pragma omp parallel num_threads(2) reduction(+ : work)
    for (int step = 0; step < 4; step++) {
        if (omp_get_thread_num() == 0)
            work += sleep_s(0.04);
        GOMP_barrier_ext(2); // barrier
        GOMP_reduction_start();
        merging += sleep_s(0.005);
        GOMP_reduction_end();
    }
    truth("work", work);
    truth("merging", merging);
}
#endif
