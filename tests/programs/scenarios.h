// Lets one test program hold many small ones: its first argument names the one to run.
#pragma once

#include "truth.h"

#include <pthread.h>
#include <string.h>

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(function)  \
    {                       \
#function, function \
    }

// The program's own path, and the arguments after the scenario's name.
__attribute__((unused)) static char *program_path, **operands;

#define SCENARIOS(...)                                                    \
    int main(int count, char **arguments)                                 \
    {                                                                     \
        static const struct scenario all[] = {__VA_ARGS__, {NULL, NULL}}; \
        program_path = arguments[0];                                      \
        operands = arguments + 2;                                         \
        setvbuf(stdout, NULL, _IOLBF, 0);                                 \
        for (const struct scenario *at = all; at->name; at++) {           \
            if (count > 1 && strcmp(arguments[1], at->name) == 0) {       \
                at->run();                                                \
                return 0;                                                 \
            }                                                             \
        }                                                                 \
        return 2;                                                         \
    }

#define CHECK(condition)                                                              \
    do {                                                                              \
        if (!(condition)) {                                                           \
            fprintf(stderr, "line %d: %s (errno %d)\n", __LINE__, #condition, errno); \
            abort();                                                                  \
        }                                                                             \
    } while (0)

// Prints an expression and its value, for comparison with the plain run.
#define SHOW(expression) printf("%s = %ld\n", #expression, (long)(expression))

// As BURN_CPU, but it may overshoot by some milliseconds. Reading the CPU clock lets the scheduler
// end a thread's turn, so on a busy machine a thread that reads it often can miss every tick.
#define BURN_TICKS(seconds)                                   \
    __extension__({                                           \
        double began_ = cpu_s(), spent_ = 0;                  \
        for (; spent_ < (seconds); spent_ = cpu_s() - began_) \
            BURN_STEPS(5e6);                                  \
        spent_;                                               \
    })

// Burns 50 ms. A virtual machine's stall counts as CPU time and has no samples, so at least half of
// that is a fixed amount of work.
#define BURN_FOR_SAMPLES()              \
    do {                                \
        double until_ = cpu_s() + 0.05; \
        BURN_STEPS(4e7);                \
        while (cpu_s() < until_)        \
            BURN_STEPS(5e6);            \
    } while (0)

// Long enough for a dozen ticks. Tests look for it in the profile.
NOINLINE __attribute__((unused)) static void busy(void)
{
    BURN_FOR_SAMPLES();
}

__attribute__((unused)) static void *busy_thread(void *unused)
{
    busy();
    return unused;
}

static inline pthread_t start_thread(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, argument) == 0);
    return thread;
}

static inline void *join_thread(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}
