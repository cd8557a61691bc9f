// A thread pool that is no OpenMP runtime, and a program that uses it and times itself.
#include "truth.h"

#include <pthread.h>

enum { THREADS = 3, STEPS = 6 };

static pthread_barrier_t fork_barrier, join_barrier;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void (*volatile job)(long);
static double worked[THREADS], queued[THREADS];

NOINLINE static void tiny_await_job(void)
{
    pthread_barrier_wait(&fork_barrier);
}

NOINLINE static void tiny_barrier(void)
{
    pthread_barrier_wait(&join_barrier);
}

NOINLINE static void tiny_lock(void)
{
    pthread_mutex_lock(&mutex);
}

NOINLINE static void *tiny_worker(void *number)
{
    for (tiny_await_job(); job; tiny_await_job()) {
        job((long)number);
        tiny_barrier();
    }
    return NULL;
}

NOINLINE static void tiny_run(void (*function)(long))
{
    job = function;
    pthread_barrier_wait(&fork_barrier);
    if (job) {
        job(0);
        tiny_barrier();
    }
}

NOINLINE static void uneven_job(long thread)
{
    worked[thread] += sleep_s(thread == 1 ? 0.08 : 0.02);
    double began = wall_s();
    tiny_lock();
    queued[thread] += wall_s() - began;
    worked[thread] += sleep_s(0.03);
    pthread_mutex_unlock(&mutex);
}

int main(void)
{
    pthread_barrier_init(&fork_barrier, NULL, THREADS);
    pthread_barrier_init(&join_barrier, NULL, THREADS);
    pthread_t workers[THREADS];
    for (long number = 1; number < THREADS; number++)
        pthread_create(&workers[number], NULL, tiny_worker, (void *)number);
    double serial = 0, parallel = 0;
    for (int step = 0; step < STEPS; step++) {
        serial += sleep_s(0.04);
        double began = wall_s();
        tiny_run(uneven_job);
        parallel += wall_s() - began;
    }
    tiny_run(NULL);
    for (long number = 1; number < THREADS; number++)
        pthread_join(workers[number], NULL);
    truth("serial", serial);
    truth("parallel", parallel);
    truth_list("worked", worked, THREADS);
    truth_list("queued", queued, THREADS);
}
