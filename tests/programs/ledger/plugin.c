// A library with one static loop, which gives a wrong count if its calls reach two runtimes.
#ifndef NAME
#define NAME count_iterations
#endif

static int count;

static void add_one(void)
{
#pragma omp critical
    count++;
}

int NAME(void)
{
    count = 0;
#pragma omp parallel
    {
#pragma omp for schedule(static)
        for (int at = 0; at < 100; at++)
            add_one();
#pragma omp barrier
    }
    return count;
}

#ifdef IN_CONSTRUCTOR
// Runs while dlopen holds the loader's lock.
__attribute__((constructor)) static void count_early(void)
{
    NAME();
}
#endif
