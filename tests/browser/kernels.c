/* Code whose lines, loops, cache lines and locks the page has something to say about.
 * This line is a comment. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define NOINLINE __attribute__((noinline))
#define FOR_SECONDS(seconds) for (double end = omp_get_wtime() + (seconds); omp_get_wtime() < end;)

// A loop has a rate only if it lasts from one sample to the next.
enum { COUNT = 1 << 21, DIVISIONS = 2048, BLOCK_BYTES = 4 << 20, PAGE_BYTES = 4096 };

static double speeds[2][COUNT], forces[2][COUNT];
static _Alignas(64) volatile long counters[2];
static _Alignas(64) volatile long spares[2];

static inline double damped(double value)
{
    return value / (1.5 + value * value);
}

NOINLINE static void settle(double *speed)
{
    for (int at = 0; at < COUNT; at++)
        speed[at] = damped(speed[at] + 1); // SETTLE
}

NOINLINE static void push(double *speed, const double *force)
{
    for (int at = 0; at < COUNT; at++) {
        // clang-format off
        double step = force[at] // PUSH
            * 0.25; /* CONTINUED */
        // clang-format on
        speed[at] += damped(step);
    }
}

NOINLINE static void fault(void)
{
    char *block = mmap(NULL, BLOCK_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        exit(1);
    for (int at = 0; at < BLOCK_BYTES; at += PAGE_BYTES)
        block[at] = 1; // FAULT
    munmap(block, BLOCK_BYTES);
}

// Each quotient is stored on the next line, which is where its samples land.
NOINLINE static void divide(volatile double *value)
{
    for (int at = 0; at < DIVISIONS; at++) {
        double quotient = 3.7 / *value; // DIVIDE
        *value = quotient;              // STORE
    }
}

NOINLINE static void advance(double seconds, int is_uneven)
{
#pragma omp parallel
    FOR_SECONDS(is_uneven && omp_get_thread_num() ? seconds / 4 : seconds)
    {
        settle(speeds[omp_get_thread_num()]);
        push(speeds[omp_get_thread_num()], forces[omp_get_thread_num()]);
    }
    __asm__ volatile("");
}

#define ADD_FOR_SECONDS(array, seconds)      \
    FOR_SECONDS(seconds)                     \
    for (int turn = 0; turn < 10000; turn++) \
    __atomic_fetch_add(&(array)[omp_get_thread_num()], 1, __ATOMIC_RELAXED)

// One line writes two variables, for unequal times.
#define ADD_TO_BOTH()               \
    ADD_FOR_SECONDS(counters, 0.3); \
    ADD_FOR_SECONDS(spares, 0.15)

NOINLINE static void count(void)
{
#pragma omp parallel
    {
        ADD_TO_BOTH(); // COUNT
    }
}

// One thread holds the lock for long, and the other waits for it somewhere else.
NOINLINE static void queue(void)
{
    volatile double value = 1;
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel
    {
        int holds = omp_get_thread_num() == 0;
        if (holds)
            omp_set_lock(&lock); // HOLD
#pragma omp barrier
        if (holds) {
            FOR_SECONDS(0.2)
            divide(&value);
            omp_unset_lock(&lock);
        }
        if (omp_get_thread_num() == 1) {
            omp_set_lock(&lock); // WAIT
            omp_unset_lock(&lock);
        }
    }
}

int main(void)
{
    for (int at = 0; at < COUNT; at++)
        speeds[0][at] = speeds[1][at] = forces[0][at] = forces[1][at] = at;
    advance(0.3, 0); // EVEN
    advance(0.2, 1); // UNEVEN
    count();
    queue();
    FOR_SECONDS(0.15)
    fault();
    printf("%g\n", speeds[0][1]);
}
