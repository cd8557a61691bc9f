// Loops that wait for another thread, and loops that only look as if they did. The argument picks
// one, and -DFIXED mends each. They print how long their threads waited, by their own clocks.
#include "../truth.h"

#include <omp.h>
#include <stdatomic.h>
#include <string.h>

#ifdef FIXED
enum { FLAWED = 0 };
#else
enum { FLAWED = 1 };
#endif

#ifdef __x86_64__
#define PAUSE() __builtin_ia32_pause()
#else
#define PAUSE() __asm__ volatile("yield")
#endif

enum { STEPS = 40 };
static const double PIECE_S = 8e-3;

static double waited_s[2];

NOINLINE static void compute(double pieces)
{
    BURN_CPU(pieces * PIECE_S);
}

// The second thread needs what the first has made.
static void hand_over(void (*post)(int), void (*wait)(int))
{
#pragma omp parallel num_threads(2)
    for (int step = 1; step <= STEPS; step++) {
        if (omp_get_thread_num() == 0) {
            compute(FLAWED ? 0.95 : 0.48);
            post(step);
        } else {
            compute(FLAWED ? 0.05 : 0.5);
            double began = wall_s();
            wait(step);
            waited_s[1] += wall_s() - began;
        }
    }
}

// Computes with the lock held, where it could do so before.
static void guard(void (*release)(int), void (*take)(int))
{
#pragma omp parallel num_threads(2)
    for (int step = 1; step <= STEPS; step++) {
        compute(FLAWED ? 0.02 : 0.5);
        double began = wall_s();
        take(step);
        waited_s[omp_get_thread_num()] += wall_s() - began;
        if (FLAWED)
            compute(0.5);
        release(step);
    }
}

static volatile int ready;

static void post_ready(int step)
{
    ready = step;
}

static void volatile_flag(int step)
{
    while (ready < step) { // CAUSE volatile_flag
    }
}

static void backoff(int step)
{
    for (int delay = 1; ready < step; delay = delay < 64 ? 2 * delay : delay) // CAUSE backoff
        for (int left = delay; left > 0; left--)
            PAUSE();
}

static int row_done;

static void post_row(int step)
{
#pragma omp atomic write
    row_done = step;
}

static void flushed(int step)
{
    while (row_done < step) { // CAUSE flushed
#pragma omp flush
    }
}

static void atomic_read(int step)
{
    int seen;
    do {
#pragma omp atomic read  // CAUSE atomic_read
        seen = row_done; // CAUSE atomic_read
    } while (seen < step);
}

static atomic_int owner;

static void release_owner(int step)
{
    (void)step;
    owner = 0;
}

static void compare_and_swap(int step)
{
    int expected = 0;
    while (!atomic_compare_exchange_weak(&owner, &expected, step)) // CAUSE compare_and_swap
        expected = 0;
}

static void test_then_set(int step)
{
    while (atomic_exchange(&owner, step)) // CAUSE test_then_set
        while (owner)                     // CAUSE test_then_set
            PAUSE();
}

static omp_lock_t lock;

static void release_lock(int step)
{
    (void)step;
    omp_unset_lock(&lock);
}

static void test_lock(int step)
{
    (void)step;
    while (!omp_test_lock(&lock)) { // CAUSE test_lock
    }
}

static volatile unsigned long kept;

static void random_until_told(int step)
{
    unsigned long state = 1;
    while (ready < step) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
    }
    kept = state;
}

static void collatz_until_told(int step)
{
    unsigned long number = 27;
    while (ready < step)
        number = number == 1 ? 27 : number & 1 ? 3 * number + 1 : number / 2;
    kept = number;
}

static void *volatile ring[2] = {(void *)&ring[1], (void *)&ring[0]};

static void chase_until_told(int step)
{
    void *volatile *link = ring;
    while (ready < step)
        link = *link;
}

static void count_to_limit(int step)
{
    kept = 5000000;
    for (unsigned long count = 0; count < kept && ready < step; count++)
        __asm__ volatile("");
}

static void update_until_told(int step)
{
    while (ready < step)
        for (int seen = owner; !atomic_compare_exchange_weak(&owner, &seen, seen ^ step);) {
        }
}

static void read_clock(int step)
{
    double until = wall_s() + 0.9 * PIECE_S;
    while (wall_s() < until && step) {
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void (*)(int), void (*)(int));
        void (*post)(int), (*wait)(int);
    } programs[] = {{"volatile_flag", hand_over, post_ready, volatile_flag},
                    {"backoff", hand_over, post_ready, backoff},
                    {"flushed", hand_over, post_row, flushed},
                    {"atomic_read", hand_over, post_row, atomic_read},
                    {"compare_and_swap", guard, release_owner, compare_and_swap},
                    {"test_then_set", guard, release_owner, test_then_set},
                    {"test_lock", guard, release_lock, test_lock},
                    {"random_until_told", hand_over, post_ready, random_until_told},
                    {"collatz_until_told", hand_over, post_ready, collatz_until_told},
                    {"chase_until_told", hand_over, post_ready, chase_until_told},
                    {"count_to_limit", hand_over, post_ready, count_to_limit},
                    {"update_until_told", hand_over, post_ready, update_until_told},
                    {"read_clock", hand_over, post_ready, read_clock}};
    omp_init_lock(&lock);
    for (size_t at = 0; argc == 2 && at < sizeof programs / sizeof *programs; at++) {
        if (strcmp(argv[1], programs[at].name) == 0) {
            programs[at].run(programs[at].post, programs[at].wait);
            truth("waited_s", waited_s[0] + waited_s[1]);
            return 0;
        }
    }
    return 2;
}
