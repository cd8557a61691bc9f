// Programs with unusual threads and stacks. Each prints what it sees.
#define _GNU_SOURCE
#include "scenarios.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { PAGE = 4096 };

static char *guarded(size_t size)
{
    char *memory = mmap(NULL, PAGE + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(memory + PAGE, size, PROT_READ | PROT_WRITE) == 0);
    return memory + PAGE;
}

// Leaves less room than the kernel needs for a signal's frame.
NOINLINE static void *fills_stack(void *low)
{
    volatile char filler[(char *)__builtin_frame_address(0) - (char *)low - 768];
    filler[0] = 1;
    busy();
    return (void *)(long)filler[0];
}

static void small_stack(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    char *stack = guarded(PTHREAD_STACK_MIN);
    pthread_attr_setstack(&attributes, stack, PTHREAD_STACK_MIN);
    pthread_t thread;
    SHOW(pthread_create(&thread, &attributes, fills_stack, stack));
    SHOW(join_thread(thread));
}

static void burn_in_handler(int number)
{
    (void)number;
    BURN_CPU(0.02);
}

static void show_signal_stack(const char *expected)
{
    stack_t seen;
    sigaltstack(NULL, &seen);
    SHOW(seen.ss_sp == expected);
    SHOW(seen.ss_size);
    SHOW(seen.ss_flags);
}

static void tiny_signal_stack(void)
{
    show_signal_stack(NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = burn_in_handler, .sa_flags = SA_ONSTACK},
              NULL);
    size_t frame = getauxval(AT_MINSIGSTKSZ) ? getauxval(AT_MINSIGSTKSZ) : 5120;
    for (size_t room = 512; room <= 4096; room *= 8) {
        char *stack = guarded(frame + room);
        SHOW(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = frame + room}, NULL));
        show_signal_stack(stack);
        raise(SIGUSR1);
        busy();
    }
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    show_signal_stack(NULL);
}

static void coroutine(void)
{
    ucontext_t caller, callee;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = guarded(PAGE), .ss_size = 1024};
    callee.uc_link = &caller;
    makecontext(&callee, busy, 0);
    SHOW(swapcontext(&caller, &callee));
}

static void *outlives(void *first)
{
    join_thread((pthread_t)first);
    busy();
    puts("still running");
    return NULL;
}

static void main_exits_first(void)
{
    start_thread(outlives, (void *)pthread_self());
    pthread_exit(NULL);
}

static void say(void *text)
{
    puts(text);
}

static void *awaits_cancellation(void *unused)
{
    sigset_t none;
    sigemptyset(&none);
    pthread_cleanup_push(say, "cleaned up");
    busy();
    sigsuspend(&none);
    pthread_cleanup_pop(0);
    return unused;
}

static void *spins_cancellably(void *unused)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;)
        BURN_STEPS(1000);
    return unused;
}

static void cancellation(void)
{
    pthread_t waiter = start_thread(awaits_cancellation, NULL);
    pthread_t spinner = start_thread(spins_cancellably, NULL);
    sleep_s(0.02);
    pthread_cancel(waiter);
    pthread_cancel(spinner);
    SHOW(join_thread(waiter));
    SHOW(join_thread(spinner));
}

static void destroy_slowly(void *value)
{
    (void)value;
    busy();
}

static void *sets_key(void *key)
{
    pthread_setspecific(*(pthread_key_t *)key, key);
    return NULL;
}

static void work_in_destructor(void)
{
    pthread_key_t key;
    pthread_key_create(&key, destroy_slowly);
    join_thread(start_thread(sets_key, &key));
}

static void *meets(void *barrier)
{
    pthread_barrier_wait(barrier);
    return NULL;
}

static void many_at_once(void)
{
    enum { COUNT = 600 };
    static pthread_t threads[COUNT];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, COUNT + 1);
    for (int at = 0; at < COUNT; at++)
        threads[at] = start_thread(meets, &barrier);
    join_thread(start_thread(busy_thread, NULL));
    meets(&barrier);
    for (int at = 0; at < COUNT; at++)
        join_thread(threads[at]);
}

static void *sleeps_for_ever(void *barrier)
{
    meets(barrier);
    pause();
    return NULL;
}

static int count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    int count = 0;
    for (int letter; (letter = getc(maps)) != EOF;)
        count += letter == '\n';
    fclose(maps);
    return count;
}

static void start_sleepers(int count)
{
    static pthread_barrier_t barriers[2], *barrier = barriers;
    pthread_barrier_init(barrier, NULL, (unsigned)count + 1);
    for (int at = 0; at < count; at++)
        start_thread(sleeps_for_ever, barrier);
    meets(barrier++);
}

// A process may have only so many mappings. Each thread takes two, for its stack and its guard.
static void thousands_at_once(void)
{
    start_sleepers(4100);
    int before = count_mappings();
    start_sleepers(100);
    truth("mappings_per_thread", (count_mappings() - before) / 100.0);
}

static void creation_fails(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1UL << 60);
    SHOW(pthread_create(&(pthread_t){0}, &attributes, busy_thread, NULL));
    join_thread(start_thread(busy_thread, NULL));
}

// The kernel allows this only to a process with one thread.
static void must_be_alone(void)
{
    busy();
    SHOW(unshare(CLONE_THREAD));
}

SCENARIOS(SCENARIO(small_stack), SCENARIO(tiny_signal_stack), SCENARIO(coroutine),
          SCENARIO(main_exits_first), SCENARIO(cancellation), SCENARIO(work_in_destructor),
          SCENARIO(many_at_once), SCENARIO(thousands_at_once), SCENARIO(creation_fails),
          SCENARIO(must_be_alone))
