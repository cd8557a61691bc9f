// Once its input has ended, repeats serial code and four regions, and prints the time and potential
// gain of each.
//
//     shares SECONDS UNIT_SECONDS burn|sleep
#include "truth.h"

#include <omp.h>
#include <string.h>

enum { MOST_THREADS = 64 };

struct account {
    double elapsed, gain;
};

static double unit_s;
static int sleeping;
static double worked[MOST_THREADS];
static double began;
static struct account lopsided_time, even_time, queued_time, tasks_time;

NOINLINE static void spend(double units)
{
    double seconds = sleeping ? sleep_s(units * unit_s) : BURN_WALL(units * unit_s);
    worked[omp_get_thread_num()] += seconds;
}

static void begin(void)
{
    memset(worked, 0, sizeof worked);
    began = wall_s();
}

static void end(struct account *account)
{
    double elapsed = wall_s() - began, work = 0;
    for (int thread = 0; thread < MOST_THREADS; thread++)
        work += worked[thread];
    account->elapsed += elapsed;
    account->gain += elapsed - work / omp_get_max_threads();
}

// The fork is the function's last call, and `spend` its body's: neither leaves a frame.
__attribute__((noinline)) static void lopsided(void)
{
#pragma omp parallel // lopsided
    spend(omp_get_thread_num() == 1 ? 5 : 1);
}

NOINLINE static void even(void)
{
#pragma omp parallel // even
    {
        spend(1);
#pragma omp barrier
        spend(1);
        __asm__ volatile("");
    }
}

NOINLINE static void queued(void)
{
#pragma omp parallel // queued
#pragma omp critical // turns
    spend(4.0 / omp_get_num_threads());
}

NOINLINE static void tasks(void)
{
#pragma omp parallel // tasks
#pragma omp single nowait
    for (int task = 0; task < omp_get_num_threads(); task++) {
#pragma omp task
        spend(1);
    }
}

static void print(const char *name, struct account account)
{
    truth_list(name, (double[]){account.elapsed, account.gain}, 2);
}

int main(int count, char **arguments)
{
    if (count != 4)
        return 2;
    even(); // Starts the pool.
    puts("running");
    fflush(stdout);
    getchar();
    unit_s = atof(arguments[2]);
    sleeping = strcmp(arguments[3], "sleep") == 0;
    double start = wall_s();
    while (wall_s() - start < atof(arguments[1])) {
        spend(3);
        begin(), lopsided(), end(&lopsided_time);
        begin(), even(), end(&even_time);
        begin(), queued(), end(&queued_time);
        begin(), tasks(), end(&tasks_time);
    }
    truth("elapsed", wall_s() - start);
    print("lopsided", lopsided_time);
    print("even", even_time);
    print("queued", queued_time);
    print("tasks", tasks_time);
}
