// Takes each kind of lock, and measures its own waits and holds. With "crowd" it instead takes one
// so often that the agent stops timing each call, and with "hammer" it then has one long wait.
#include "truth.h"

#include <omp.h>
#include <pthread.h>
#include <string.h>

enum { ROUNDS = 2, HAMMERED = 2000000 };

static omp_lock_t lock;
static omp_nest_lock_t nest_lock;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static double figures[3]; // Acquisitions, wait and hold; only changed under the lock.

// In each round, the first of the two threads keeps the other waiting.
static void hold(double asked_at)
{
    figures[1] += wall_s() - asked_at;
    figures[2] += sleep_s((int)figures[0]++ % 2 == 0 ? 0.14 : 0.02);
}

NOINLINE static void take_critical(double asked_at)
{
#pragma omp critical // critical
    hold(asked_at);
}

NOINLINE static void take_named(double asked_at)
{
#pragma omp critical(name) // named
    hold(asked_at);
}

NOINLINE static void take_lock(double asked_at)
{
    omp_set_lock(&lock); // lock
    hold(asked_at);
    omp_unset_lock(&lock);
}

NOINLINE static void take_nested(double asked_at)
{
    omp_set_nest_lock(&nest_lock); // nested
    omp_set_nest_lock(&nest_lock); // again
    hold(asked_at);
    omp_unset_nest_lock(&nest_lock);
    omp_unset_nest_lock(&nest_lock);
}

// Failed tests are the program's own way of waiting, and so are work.
NOINLINE static void take_tested(double asked_at)
{
    (void)asked_at;
    while (!omp_test_lock(&lock)) // tested
        sleep_s(0.001);
    hold(wall_s());
    omp_unset_lock(&lock);
}

NOINLINE static void take_mutex(double asked_at)
{
    pthread_mutex_lock(&mutex); // mutex
    hold(asked_at);
    pthread_mutex_unlock(&mutex);
}

NOINLINE static void wait_for_condition(void)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += 50000000;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_mutex_lock(&mutex); // condition
    pthread_cond_timedwait(&condition, &mutex, &until);
    pthread_mutex_unlock(&mutex);
}

NOINLINE static void hold_many(void)
{
    omp_lock_t many[10];
    for (int at = 0; at < 10; at++) {
        omp_init_lock(&many[at]);
        omp_set_lock(&many[at]); // many
    }
    double held = sleep_s(0.25);
    for (int at = 0; at < 10; at++)
        omp_unset_lock(&many[at]);
    truth_list("many", (double[]){10, 0, 10 * held}, 3);
}

NOINLINE static void crowd(void)
{
#pragma omp parallel for
    for (int round = 0; round < 200000; round++) {
#pragma omp critical // crowded
        figures[0]++;
    }
}

static void measure(const char *name, void (*take)(double))
{
    figures[0] = figures[1] = figures[2] = 0;
#pragma omp parallel
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp barrier
        take(wall_s());
    }
    truth_list(name, figures, 3);
}

NOINLINE static void hammer(long times)
{
    for (long round = 0; round < times; round++) {
        omp_set_lock(&lock); // hammered
        omp_unset_lock(&lock);
    }
}

static void hammer_then_wait(void)
{
    static int phase;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        hammer(HAMMERED);
        __atomic_store_n(&phase, 1, __ATOMIC_RELEASE);
        while (__atomic_load_n(&phase, __ATOMIC_ACQUIRE) != 2) {
        }
        double asked_at = wall_s();
        hammer(1);
        truth("wait", wall_s() - asked_at);
        truth("acquisitions", HAMMERED + 1);
    } else {
        while (__atomic_load_n(&phase, __ATOMIC_ACQUIRE) != 1) {
        }
        omp_set_lock(&lock);
        __atomic_store_n(&phase, 2, __ATOMIC_RELEASE);
        sleep_s(0.5);
        omp_unset_lock(&lock);
    }
}

int main(int argc, char **argv)
{
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest_lock);
    if (argc > 1) {
        strcmp(argv[1], "crowd") == 0 ? crowd() : hammer_then_wait();
        return 0;
    }
    measure("critical", take_critical);
    measure("named", take_named);
    measure("lock", take_lock);
    measure("nested", take_nested);
    measure("tested", take_tested);
    measure("mutex", take_mutex);
    wait_for_condition();
    hold_many();
    return 0;
}
