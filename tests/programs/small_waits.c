// The second thread waits for the first at twelve places, each for about 2% of the run. It spins,
// or with an argument waits on a condition variable.
#include "truth.h"

#include <omp.h>
#include <pthread.h>

static volatile int posted;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

NOINLINE static void produce(void)
{
    BURN_CPU(2e-3);
    pthread_mutex_lock(&mutex);
    posted++;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&mutex);
}

#define HAND_OVER()                              \
    do {                                         \
        step++;                                  \
        if (omp_get_thread_num() == 0) {         \
            produce();                           \
            break;                               \
        }                                        \
        BURN_CPU(1e-3);                          \
        while (spins && posted < step) {         \
        }                                        \
        pthread_mutex_lock(&mutex);              \
        while (posted < step)                    \
            pthread_cond_wait(&changed, &mutex); \
        pthread_mutex_unlock(&mutex);            \
    } while (0)

int main(int count, char **arguments)
{
    (void)arguments;
    const int spins = count < 2;
#pragma omp parallel num_threads(2) firstprivate(spins)
    for (int round = 0, step = 0; round < 25; round++) {
        HAND_OVER();
        HAND_OVER();
        HAND_OVER();
        HAND_OVER();
        HAND_OVER();
        HAND_OVER();
        HAND_OVER();
        HAND_OVER();
        HAND_OVER();
        HAND_OVER();
        HAND_OVER();
        HAND_OVER();
    }
}
