// Regions that several callers reach through a helper. Threads sleep, so the waits are known.
#include "scenarios.h"

#include <alloca.h>
#include <functional>
#include <omp.h>

enum { ROUNDS = 10, ITEMS = 8 };
static const double STEP_S = 0.0004;

// Prints how often the statement ran, and how long it took.
#define MEASURE(name, rounds, ...)                         \
    do {                                                   \
        omp_get_num_procs(); /* Starts LLVM's runtime. */  \
        double began_s = wall_s();                         \
        for (int round = 0; round < (rounds); round++)     \
            __VA_ARGS__;                                   \
        double figures[] = {(rounds), wall_s() - began_s}; \
        truth_list(name, figures, 2);                      \
    } while (0)

static void rising(int item)
{
    sleep_s(STEP_S * item);
}

static void falling(int item)
{
    sleep_s(STEP_S * (ITEMS - 1 - item));
}

static void level(int)
{
    sleep_s(STEP_S);
}

template <class Body> static inline __attribute__((always_inline)) void inlined_for(Body body)
{
#pragma omp parallel for // inlined region
    for (int item = 0; item < ITEMS; item++)
        body(item);
}

NOINLINE static void inlined(void)
{
    MEASURE("inlined rising", ROUNDS, inlined_for([](int item) { rising(item); }));
    MEASURE("inlined falling", ROUNDS + 1, inlined_for([](int item) { falling(item); }));
    MEASURE("inlined level", ROUNDS + 2, inlined_for([](int item) { level(item); }));
}

NOINLINE static void erased_for(const std::function<void(int)> &body)
{
#pragma omp parallel for // erased region
    for (int item = 0; item < ITEMS; item++)
        body(item);
}

static void erased(void)
{
    MEASURE("erased rising", ROUNDS, erased_for(rising));
    MEASURE("erased falling", ROUNDS + 1, erased_for(falling));
    MEASURE("erased level", ROUNDS + 2, erased_for(level));
}

// A frame that is realigned and of varying size, which has no fixed distance to its caller's.
NOINLINE static void realigned_for(void (*body)(int), size_t bytes)
{
    alignas(64) char aligned[64];
    __asm__ volatile("" : : "r"(aligned), "r"(alloca(bytes)) : "memory");
    erased_for(body);
}

NOINLINE static void deep_for(void (*body)(int), int round)
{
    char *varying = (char *)alloca(64 * (ROUNDS + 4 - round));
    __asm__ volatile("" : : "r"(varying) : "memory");
    realigned_for(body, 64 * round + 1);
}

static void deep(void)
{
    MEASURE("deep rising", ROUNDS, deep_for(rising, round));
    MEASURE("deep falling", ROUNDS + 1, deep_for(falling, round));
    MEASURE("deep level", ROUNDS + 2, erased_for(level));
}

__attribute__((noinline)) void pointer_for(void (*body)(int))
{
#pragma omp parallel for // tail region
    for (int item = 0; item < ITEMS; item++)
        body(item);
}

// None of these is on the stack when the region opens.
__attribute__((noinline)) void jump_rising(void)
{
    pointer_for(rising); // jumps rising
}

__attribute__((noinline)) void jump_falling(void)
{
    pointer_for(falling); // jumps falling
}

static void tail(void)
{
    MEASURE("tail rising", ROUNDS, jump_rising());
    MEASURE("tail falling", ROUNDS + 1, jump_falling());
}

static void nothing(int)
{
}

NOINLINE static int descend(int depth)
{
    erased_for(nothing);
    if (depth == 0)
        return 1;
    int left = descend(depth - 1);
    return 1 + left + descend(depth - 1);
}

static void recursive(void)
{
    truth("instances", descend(11));
}

// Reaches the region by 3 to the power of `depth` different paths.
template <int depth> NOINLINE static void fan_out(void (*body)(int))
{
    if constexpr (depth == 0) {
        erased_for(body);
    } else {
        fan_out<depth - 1>(body);
        fan_out<depth - 1>(body);
        fan_out<depth - 1>(body);
    }
}

static void countless(void)
{
    fan_out<7>(nothing);
    truth("instances", 3 * 3 * 3 * 3 * 3 * 3 * 3);
}

static void lopsided(int item)
{
    if (item == ITEMS - 1)
        sleep_s(0.003);
}

static void alike(void)
{
    MEASURE("alike", 1, fan_out<4>(lopsided));
}

SCENARIOS(SCENARIO(inlined), SCENARIO(erased), SCENARIO(deep), SCENARIO(tail), SCENARIO(recursive),
          SCENARIO(countless), SCENARIO(alike))
