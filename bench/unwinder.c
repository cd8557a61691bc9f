// Prints the nanoseconds for each frame with a full and with an empty rule cache, and libgcc's.
#include "own_process.h"
#include "protocol/ticks.h"

#include <stdio.h>

enum { WALKS = 20000, TRIES = 5 };

static struct unwind_target target;
static struct unwind_cache cache;
static struct places places;

static uint32_t walk_cached(void)
{
    struct unwind_registers registers;
    unwind_registers_here(&registers);
    return unwind_stack(&target, &registers, &cache, places.at, MOST_PLACES).count;
}

static uint32_t walk_uncached(void)
{
    for (int slot = 0; slot < UNWIND_CACHE_SLOTS; slot++)
        cache.slots[slot].code = 0;
    return walk_cached();
}

static uint32_t walk_with_libgcc(void)
{
    walk_libgcc(0, &places);
    return places.count;
}

static double best_time(uint32_t (*walk)(void))
{
    double best = 1e9;
    for (int try = 0; try < TRIES; try++) {
        uint64_t frames = 0, began = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        for (int i = 0; i < WALKS; i++)
            frames += walk();
        double each = (double)(clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began) / (double)frames;
        best = each < best ? each : best;
    }
    return best;
}

static void measure(void)
{
    printf("%.1f %.1f %.1f\n", best_time(walk_cached), best_time(walk_uncached),
           best_time(walk_with_libgcc));
}

// A chain of 32 different functions.
#define CALLER(name, callee)                         \
    __attribute__((noinline)) static void name(void) \
    {                                                \
        callee();                                    \
        __asm__ volatile("" : : : "memory");         \
    }
#define TWO(name, callee) CALLER(name##a, callee) CALLER(name, name##a)
#define FOUR(name, callee) TWO(name##b, callee) TWO(name, name##b)
#define SIXTEEN(name, callee) \
    FOUR(name##c, callee) FOUR(name##d, name##c) FOUR(name##e, name##d) FOUR(name, name##e)
SIXTEEN(inner, measure)
SIXTEEN(outer, inner)

int main(void)
{
    own_modules_list();
    target = own_target();
    outer();
}
