// Lets a C or C++ test program spend known amounts of time, measure them, and print what it found.
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// Keeps a function as one symbol of its own name: never inlined, cloned or merged with its twin.
#ifdef __clang__
#define NOINLINE __attribute__((noinline, disable_tail_calls))
#else
#define NOINLINE __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

static inline double clock_s(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline double wall_s(void)
{
    return clock_s(CLOCK_MONOTONIC);
}

// Of the calling thread.
static inline double cpu_s(void)
{
    return clock_s(CLOCK_THREAD_CPUTIME_ID);
}

// The ways of burning time are macros, since a profile shows an inlined function as itself: this
// way the time is the caller's own, on the caller's line.
#define BURN_STEPS(steps)                                      \
    do {                                                       \
        unsigned long value_ = 1;                              \
        for (long left_ = (long)(steps); left_ > 0; left_--) { \
            value_ = value_ * 6364136223846793005UL + 1;       \
            __asm__ volatile("" : "+r"(value_));               \
        }                                                      \
    } while (0)

// Computes until `clock` has advanced by `seconds`, and gives how far it really did. A step takes
// about a nanosecond, so each round covers part of what is left and the clock is seldom read.
#define BURN_ON(clock, seconds)                                                \
    __extension__({                                                            \
        double wanted_ = (seconds), began_ = clock_s(clock), spent_ = 0;       \
        while (spent_ < wanted_) {                                             \
            double round_ = wanted_ - spent_ < 4e-3 ? wanted_ - spent_ : 4e-3; \
            BURN_STEPS(round_ * 3e8 + 500);                                    \
            spent_ = clock_s(clock) - began_;                                  \
        }                                                                      \
        spent_;                                                                \
    })

#define BURN_CPU(seconds) BURN_ON(CLOCK_THREAD_CPUTIME_ID, seconds)
#define BURN_WALL(seconds) BURN_ON(CLOCK_MONOTONIC, seconds)

// Gives the wall time that really passed. A profiler must not interrupt it, so that ends the run.
static inline __attribute__((always_inline)) double sleep_s(double seconds)
{
    double began = wall_s();
    struct timespec length = {(time_t)seconds, (long)(1e9 * (seconds - (double)(time_t)seconds))};
    if (nanosleep(&length, NULL) != 0 && errno == EINTR) {
        fputs("a sleep was interrupted\n", stderr);
        abort();
    }
    return wall_s() - began;
}

// Each of these prints one line of JSON. Recording.truth in tests/runs/support.py merges them.
static inline void truth(const char *name, double value)
{
    printf("{\"%s\": %.15g}\n", name, value);
}

static inline void truth_list(const char *name, const double *values, int count)
{
    printf("{\"%s\": [", name);
    for (int at = 0; at < count; at++)
        printf("%s%.15g", at ? ", " : "", values[at]);
    puts("]}");
}
