// Repeats one kind of OpenMP event, and prints the seconds that the repetitions took.
// Usage: events KIND COUNT [on-request]
// With a third word it does so once for each byte of its input, and sleeps in between.
#include <omp.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOTHING() __asm__ volatile("")

static void empty_regions(long count)
{
    for (long round = 0; round < count; round++) {
#pragma omp parallel
        NOTHING();
    }
}

static void barriers(long count)
{
#pragma omp parallel
    for (long round = 0; round < count; round++) {
#pragma omp barrier
    }
}

static void chunks(long count)
{
#pragma omp parallel for schedule(dynamic, 1)
    for (long round = 0; round < count; round++)
        NOTHING();
}

// A runtime stops deferring once its queue is full, so each batch is awaited before that.
static void tasks(long count)
{
    enum { BATCH = 50 };
#pragma omp parallel
#pragma omp single
    for (long round = 0; round < count; round++) {
#pragma omp task
        NOTHING();
        if (round % BATCH == BATCH - 1) {
#pragma omp taskwait
        }
    }
}

static void task_flood(long count)
{
#pragma omp parallel
#pragma omp single
    for (long round = 0; round < count; round++) {
#pragma omp task
        NOTHING();
    }
}

static void locks(long count)
{
#pragma omp parallel
    {
        omp_lock_t own;
        omp_init_lock(&own);
        for (long round = 0; round < count; round++) {
            omp_set_lock(&own);
            omp_unset_lock(&own);
        }
        omp_destroy_lock(&own);
    }
}

// The other threads sleep meanwhile, where a runtime would have them spin.
static int await_request(void)
{
    int requested = 0;
    sem_t done;
    sem_init(&done, 0, 0);
#pragma omp parallel
    {
        if (omp_get_thread_num() == 0)
            requested = getchar() != EOF;
        else
            sem_wait(&done);
        sem_post(&done);
    }
    sem_destroy(&done);
    return requested;
}

static void print_time(void (*repeat)(long count), long count)
{
    empty_regions(1); // Starts the threads.
    double began = omp_get_wtime();
    repeat(count);
    printf("%.9f\n", omp_get_wtime() - began);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*repeat)(long count);
    } kinds[] = {
        {"empty_regions", empty_regions},
        {"barriers", barriers},
        {"chunks", chunks},
        {"tasks", tasks},
        {"task_flood", task_flood},
        {"locks", locks},
    };
    for (size_t at = 0; argc >= 3 && at < sizeof kinds / sizeof *kinds; at++) {
        if (strcmp(argv[1], kinds[at].name) != 0)
            continue;
        long count = strtol(argv[2], NULL, 10);
        if (argc == 3)
            print_time(kinds[at].repeat, count);
        while (argc > 3 && await_request())
            print_time(kinds[at].repeat, count);
        return 0;
    }
    fputs("usage: events KIND COUNT [on-request]\n", stderr);
    return 2;
}
