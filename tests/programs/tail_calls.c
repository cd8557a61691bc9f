// Functions that end in a barrier or a fork, and are called from one place through a pointer.
// They are built with sibling calls on, so none of them is on the stack when the runtime runs.
#include "scenarios.h"
#include "truth.h"

#include <omp.h>

enum { ROUNDS = 20 };

static double waits_s[2];
static _Thread_local double arrived_s;

// Not static, so that the compiler cannot see where the pointers lead.
void even_stage(void)
{
    sleep_s(0.001);
    arrived_s = wall_s();
#pragma omp barrier // even barrier
}

void skewed_stage(void)
{
    sleep_s(omp_get_thread_num() ? 0.006 : 0.001);
    arrived_s = wall_s();
#pragma omp barrier // skewed barrier
}

void (*stages[])(void) = {even_stage, skewed_stage};
int stage_count = 2;

static void barriers(void)
{
    // On the heap, the table has a length that the compiler cannot unroll by.
    void (**table)(void) = malloc(stage_count * sizeof *table);
    for (int at = 0; at < stage_count; at++)
        table[at] = stages[at];
#pragma omp parallel num_threads(2)
    for (int round = 0; round < ROUNDS; round++) {
        void (**end)(void) = table + stage_count;
        for (void (**stage)(void) = table; stage < end; stage++) {
            (*stage)();
            double waited_s = wall_s() - arrived_s;
#pragma omp atomic
            waits_s[stage - table] += waited_s;
        }
    }
    free(table);
    truth("entries", 2 * ROUNDS);
    truth_list("waits", waits_s, 2);
}

void both_work(void)
{
#pragma omp parallel num_threads(2)
    BURN_WALL(0.01);
}

void opener_works(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0)
        BURN_WALL(0.02);
}

void worker_works(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        BURN_WALL(0.015);
}

void (*steps[])(void) = {both_work, opener_works, worker_works};
volatile int step_count = 3;

static void forks(void)
{
    double elapsed_s[3] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        for (int at = 0; at < step_count; at++) {
            double began_s = wall_s();
            steps[at % step_count]();
            elapsed_s[at] += wall_s() - began_s;
        }
    }
    truth("both_work", elapsed_s[0]);
    truth("opener_works", elapsed_s[1]);
    truth("worker_works", elapsed_s[2]);
}

SCENARIOS(SCENARIO(barriers), SCENARIO(forks))
