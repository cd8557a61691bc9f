// Calls that come too densely to be timed one by one, with rare long ones among them.
#include "scenarios.h"
#include "truth.h"

#include <omp.h>

enum { ROUNDS = 12, DENSE_CALLS = 20000, TINY_STEPS = 50 };
static const double LONG_S = 0.02;

static double long_s;

static void add_long(double seconds)
{
#pragma omp atomic
    long_s += seconds;
}

enum long_part { TASK_SLEEPS, TASK_COMPUTES, CREATOR_SLEEPS };

NOINLINE static void flood(enum long_part part)
{
#pragma omp parallel
#pragma omp single
    for (int at = 1; at <= ROUNDS * DENSE_CALLS; at++) {
        int is_long = at % DENSE_CALLS == DENSE_CALLS / 2;
        if (is_long && part == CREATOR_SLEEPS)
            add_long(sleep_s(LONG_S));
#pragma omp task // flood
        {
            BURN_STEPS(TINY_STEPS);
            if (is_long && part != CREATOR_SLEEPS)
                add_long(part == TASK_SLEEPS ? sleep_s(LONG_S) : BURN_WALL(LONG_S));
        }
    }
    truth("long", long_s);
    truth("tasks", ROUNDS * DENSE_CALLS);
}

static void tasks_sleep(void)
{
    flood(TASK_SLEEPS);
}

static void tasks_compute(void)
{
    flood(TASK_COMPUTES);
}

static void creator_sleeps(void)
{
    flood(CREATOR_SLEEPS);
}

// As when an untied task moves to another thread while it holds a lock.
NOINLINE static void handed_over(void)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
    double taken = 0;
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0) {
            omp_set_lock(&lock); // handed over
            taken = wall_s();
        }
#pragma omp barrier
        if (omp_get_thread_num() == 1) {
            sleep_s(0.05);
            truth("held", wall_s() - taken);
            omp_unset_lock(&lock);
        }
    }
    sleep_s(0.2);
}

SCENARIOS(SCENARIO(tasks_sleep), SCENARIO(tasks_compute), SCENARIO(creator_sleeps),
          SCENARIO(handed_over))
