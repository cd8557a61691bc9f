// A library that replaces malloc, and calls wrapped functions from it and from its constructor,
// which runs before the agent's.
#include "scenarios.h"

#include <signal.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);

static void call_wrappers(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    sigprocmask(SIG_BLOCK, NULL, &(sigset_t){0});
    close(-1);
    pthread_mutex_unlock(&lock);
}

void *malloc(size_t size)
{
    call_wrappers();
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    call_wrappers();
    return __libc_calloc(count, size);
}

NOINLINE static void *before_main(void *unused)
{
    BURN_FOR_SAMPLES();
    return unused;
}

__attribute__((constructor)) static void start_early(void)
{
    join_thread(start_thread(before_main, NULL));
}
