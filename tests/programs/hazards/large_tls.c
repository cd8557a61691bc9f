// glibc takes thread-local storage out of each thread's stack, so here little of the stack is left.
#include "scenarios.h"

enum { TLS_BYTES = 1 << 20, PAGE = 4096 };

static __thread volatile char block[TLS_BYTES];

static void *uses_block(void *unused)
{
    block[0] = block[TLS_BYTES - 1] = 1;
    busy();
    return unused;
}

// Runs a thread on the fewest pages that libc accepts.
static void smallest_stack(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_t thread;
    size_t bytes = TLS_BYTES - PAGE;
    do
        pthread_attr_setstacksize(&attributes, bytes += PAGE);
    while (pthread_create(&thread, &attributes, uses_block, NULL) != 0);
    SHOW(join_thread(thread));
    SHOW(bytes);
}

SCENARIOS(SCENARIO(smallest_stack))
