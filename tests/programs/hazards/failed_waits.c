// Waits that time out, are interrupted or are cancelled must end just as they do without the agent.
#define _GNU_SOURCE
#include "truth.h"

#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), exit(1)))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static sem_t empty;

static const struct timespec *soon(void)
{
    static struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    time.tv_sec += (time.tv_nsec + 5000000) / 1000000000;
    time.tv_nsec = (time.tv_nsec + 5000000) % 1000000000;
    return &time;
}

static void time_out(void)
{
    CHECK(sem_timedwait(&empty, soon()) == -1 && errno == ETIMEDOUT);
    pthread_mutex_lock(&mutex);
    CHECK(pthread_cond_timedwait(&never, &mutex, soon()) == ETIMEDOUT);
    CHECK(pthread_mutex_timedlock(&mutex, soon()) == ETIMEDOUT);
    pthread_mutex_unlock(&mutex);
    pthread_rwlock_rdlock(&rwlock);
    CHECK(pthread_rwlock_trywrlock(&rwlock) == EBUSY);
    CHECK(pthread_rwlock_timedwrlock(&rwlock, soon()) == ETIMEDOUT);
    pthread_rwlock_unlock(&rwlock);

    int word = 0;
    CHECK(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, NULL) == -1 && errno == EAGAIN);
    // The mask is the one argument that is passed on the stack, and must not be zero.
    int operation = FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME;
    CHECK(syscall(SYS_futex, &word, operation, 0, soon(), NULL, 1) == -1 && errno == ETIMEDOUT);
    CHECK(syscall(SYS_futex, &word, operation, 0, soon(), NULL, 0) == -1 && errno == EINVAL);
}

static void ignore(int number)
{
    (void)number;
}

static void be_interrupted(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
    CHECK(sem_wait(&empty) == -1 && errno == EINTR);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void unlock(void *held)
{
    pthread_mutex_unlock(held);
}

static void *wait_for_ever(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(unlock, &mutex);
    for (;;)
        pthread_cond_wait(&never, &mutex);
    pthread_cleanup_pop(1);
    return unused;
}

static void cancel(void)
{
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, wait_for_ever, NULL);
    sleep_s(0.005);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    CHECK(result == PTHREAD_CANCELED && pthread_mutex_trylock(&mutex) == 0);
}

int main(void)
{
    sem_init(&empty, 0, 0);
#pragma omp parallel num_threads(1)
    {
        time_out();
        be_interrupted();
        cancel();
    }
    return 0;
}
