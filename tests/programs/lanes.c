// Threads that come and go, in numbers that make the agent fold them into lanes.
#include "scenarios.h"

#include <omp.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

// Enough to use up the threads that get a track each.
enum { UNFOLDED = 70 };

struct spent {
    double wall_s, cpu_s;
};

static void *nothing(void *unused)
{
    return unused;
}

static void start_folding(void)
{
    for (int count = 0; count < UNFOLDED; count++)
        join_thread(start_thread(nothing, NULL));
}

NOINLINE static void *computes(void *total)
{
    struct spent *spent = total;
    double began = wall_s();
    spent->cpu_s += BURN_CPU(0.0003);
    spent->wall_s += wall_s() - began;
    return NULL;
}

NOINLINE static void *sleeps(void *total)
{
    ((struct spent *)total)->wall_s += sleep_s(0.002);
    return NULL;
}

// Each role has long gaps, in which the other role or the first thread runs.
static void two_roles(void)
{
    struct spent computing = {0}, sleeping = {0};
    start_folding();
    for (int round = 0; round < 100; round++) {
        for (int count = 0; count < 10; count++)
            join_thread(start_thread(computes, &computing));
        join_thread(start_thread(sleeps, &sleeping));
    }
    truth("computing_cpu_s", computing.cpu_s);
    truth("computing_s", computing.wall_s);
    truth("sleeping_s", sleeping.wall_s);
}

// The lane is busy at both ends of the run, and vacant for 0.6 s in between.
static void bursts(void)
{
    struct spent spent = {0};
    start_folding();
    double began = wall_s();
    while (wall_s() < began + 0.2)
        join_thread(start_thread(computes, &spent));
    truth("paused_s", wall_s() - began);
    truth("first_burst_s", spent.wall_s);
    sleep_s(0.6);
    for (int count = 0; count < 100; count++)
        join_thread(start_thread(computes, &spent));
}

// libgomp starts new threads for every inner team.
static void nested(void)
{
    omp_set_max_active_levels(2);
    long entered = 0;
    for (int step = atoi(operands[0]); step > 0; step--) {
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(3)
#pragma omp atomic
        entered++;
    }
    truth("entered", (double)entered);
}

static void *opens_a_team(void *unused)
{
#pragma omp parallel num_threads(1)
    BURN_STEPS(1000);
    return unused;
}

static void *opens_another(void *unused)
{
#pragma omp parallel num_threads(1)
    BURN_STEPS(2000);
    return unused;
}

static void teams_in_turn(void)
{
    for (int count = 0; count < 200; count++) {
        join_thread(start_thread(opens_a_team, NULL));
        join_thread(start_thread(opens_another, NULL));
    }
}

static void *sleeps_or_not(void *seconds)
{
    if (seconds) {
        sleep_s(*(double *)seconds);
        busy();
        truth("busy_s", cpu_s());
        fflush(stdout);
    }
    return NULL;
}

// The last thread is set up as a brief one, and then stays. It is killed with its process.
static void stays_and_is_killed(void)
{
    for (int count = 0; count < 2 * UNFOLDED; count++)
        join_thread(start_thread(sleeps_or_not, NULL));
    join_thread(start_thread(sleeps_or_not, &(double){0.3}));
    start_thread(sleeps_or_not, &(double){60});
    sleep_s(0.2);
    raise(SIGKILL);
}

NOINLINE static void afterwards(void)
{
    truth("afterwards_s", BURN_TICKS(0.3));
}

static void churns_then_computes(void)
{
    for (int count = 0; count < 1000; count++)
        join_thread(start_thread(nothing, NULL));
    afterwards();
}

static void forks(void)
{
    start_folding();
    pid_t child = fork();
    start_folding();
    start_folding();
    if (child == 0)
        _exit(0);
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

SCENARIOS(SCENARIO(two_roles), SCENARIO(bursts), SCENARIO(nested), SCENARIO(teams_in_turn),
          SCENARIO(stays_and_is_killed), SCENARIO(churns_then_computes), SCENARIO(forks))
