// Programs that lose their time in the kernel. The argument picks one, and -DFIXED mends each.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#ifdef FIXED
enum { FLAWED = 0 };
#else
enum { FLAWED = 1 };
#endif

// Takes about a third of a microsecond.
static double compute(long seed)
{
    double sum = 0;
    for (int term = 1; term <= 100; term++)
        sum = sum * 0.99 + (double)((seed + term) & 15);
    return sum;
}

static double cpu_clock(void)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (long i = 0; i < 1500000; i++) {
        sum += compute(i);
        if (FLAWED)
            sum += (double)(clock() & 1); // CAUSE cpu_clock
    }
    return sum;
}

static double usage(void)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (long i = 0; i < 1000000; i++) {
        struct rusage now = {0};
        if (FLAWED)
            getrusage(RUSAGE_THREAD, &now); // CAUSE usage
        sum += compute(i + now.ru_utime.tv_sec);
    }
    return sum;
}

static double small_writes(void)
{
    double sum = 0;
#pragma omp parallel reduction(+ : sum)
    {
        FILE *file = tmpfile();
#pragma omp for
        for (long i = 0; i < 800000; i++) {
            double value = compute(i);
            sum += value + putc_unlocked(value > 0, file);
            if (FLAWED)
                fflush(file); // CAUSE small_writes
        }
        fclose(file);
    }
    return sum;
}

static double reopening(void)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (long i = 0; i < 400000; i++) {
        if (FLAWED)
            close(open("/dev/null", O_RDONLY)); // CAUSE reopening
        sum += compute(i);
    }
    return sum;
}

static double polite(void)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (long i = 0; i < 1200000; i++) {
        sum += compute(i);
        if (FLAWED)
            sched_yield(); // CAUSE polite
    }
    return sum;
}

static double asking_parent(void)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (long i = 0; i < 1500000; i++) {
        if (FLAWED)
            sum += getppid() == 1; // CAUSE asking_parent
        sum += compute(i);
    }
    return sum;
}

static double kernel_random(void)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (long i = 0; i < 800000; i++) {
        long seed = i;
        if (FLAWED)
            sum += (double)getrandom(&seed, sizeof(int), 0); // CAUSE kernel_random
        sum += compute(seed);
    }
    return sum;
}

// A thread outside the team sleeps until it is told of new results.
static sem_t results;
static pthread_mutex_t news_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t news = PTHREAD_COND_INITIALIZER;

static void *listen_to(void *semaphore)
{
    cpu_set_t others;
    memset(&others, 0xff, sizeof others);
    CPU_CLR(sched_getcpu(), &others);
    sched_setaffinity(0, sizeof others, &others);
    pthread_mutex_lock(&news_lock);
    while ((semaphore ? sem_wait(semaphore) : pthread_cond_wait(&news, &news_lock)) == 0 ||
           errno == EINTR)
        continue;
    return NULL;
}

// Gives the size of a team that leaves the listener a CPU.
static int start_listener(sem_t *semaphore)
{
    pthread_t listener;
    pthread_create(&listener, NULL, listen_to, semaphore);
    return omp_get_max_threads() > 1 ? omp_get_max_threads() - 1 : 1;
}

static double posting(void)
{
    double sum = sem_init(&results, 0, 0);
#pragma omp parallel for reduction(+ : sum) num_threads(start_listener(&results))
    for (long i = 0; i < 300000; i++) {
        sum += compute(i);
        if (FLAWED || i % 10000 == 0)
            sem_post(&results); // CAUSE posting
    }
    return sum;
}

static double signalling(void)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(start_listener(NULL))
    for (long i = 0; i < 1000000; i++) {
        sum += compute(i);
        if (FLAWED || i % 10000 == 0)
            pthread_cond_signal(&news); // CAUSE signalling
    }
    return sum;
}

static double first_touch(void)
{
    enum { COUNT = 30000000 };
    static double results[COUNT];
#pragma omp parallel for
    for (long i = 0; i < COUNT; i++)
        results[FLAWED ? i : i / 1000] = sqrt((double)i); // CAUSE first_touch
    return results[COUNT / 3000];
}

static double sparse_table(void)
{
    enum { COUNT = 100000, PAGE = 512 };
    double *table = calloc((size_t)COUNT * PAGE, sizeof *table);
#pragma omp parallel for
    for (long i = 0; i < COUNT; i++)
        table[FLAWED ? i * PAGE : i] = compute(i) + compute(-i); // CAUSE sparse_table
    return table[PAGE];
}

static double fresh_arrays(void)
{
    enum { COUNT = 5000000 };
    double sum = 0, *kept = malloc(COUNT * sizeof *kept);
    for (int step = 0; step < 40; step++) {
        double *values = FLAWED ? malloc(COUNT * sizeof *values) : kept;
#pragma omp parallel for
        for (long i = 0; i < COUNT; i++)
            values[i] = (double)i * step; // CAUSE fresh_arrays
        sum += values[step];
        if (FLAWED)
            free(values);
    }
    free(kept);
    return sum;
}

static double scratch_maps(void)
{
    enum { BYTES = 4 << 20 };
    double sum = 0;
#pragma omp parallel reduction(+ : sum)
    {
        char *scratch =
            mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#pragma omp for
        for (int item = 0; item < 500; item++) {
            memset(scratch, item, BYTES); // CAUSE scratch_maps
            sum += scratch[item];
            if (FLAWED)
                madvise(scratch, BYTES, MADV_DONTNEED);
        }
    }
    return sum;
}

static long walk(int depth)
{
    long left, right;
    if (depth == 0)
        return 1;
#pragma omp task untied shared(left)
    left = walk(depth - 1);
#pragma omp task untied shared(right)
    right = walk(depth - 1);
#pragma omp taskwait // CAUSE untied_tasks
    return left + right;
}

static double untied_tasks(void)
{
    long leaves = 0;
#pragma omp parallel
#pragma omp single
    leaves = walk(FLAWED ? 17 : 4);
    return (double)leaves;
}

int main(int argc, char **argv)
{
#define PROGRAM(name) \
    {                 \
#name, name   \
    }
    static const struct {
        const char *name;
        double (*run)(void);
    } programs[] = {PROGRAM(cpu_clock),    PROGRAM(usage),         PROGRAM(small_writes),
                    PROGRAM(reopening),    PROGRAM(polite),        PROGRAM(first_touch),
                    PROGRAM(sparse_table), PROGRAM(fresh_arrays),  PROGRAM(scratch_maps),
                    PROGRAM(untied_tasks), PROGRAM(asking_parent), PROGRAM(kernel_random),
                    PROGRAM(posting),      PROGRAM(signalling)};
    for (size_t at = 0; argc == 2 && at < sizeof programs / sizeof *programs; at++)
        if (strcmp(argv[1], programs[at].name) == 0)
            return printf("%.15e\n", programs[at].run()) < 0;
    return 2;
}
