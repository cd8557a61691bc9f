// Spends known CPU time and page faults in regions, on chosen CPUs and in either mode.
#define _GNU_SOURCE
#include "scenarios.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PAGE = 4096, TURNS = 200, PAGES_A_TURN = 100, PAGES = TURNS * PAGES_A_TURN };

static void move_to(int cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    CHECK(sched_setaffinity(0, sizeof set, &set) == 0);
}

static char *fresh_pages(size_t count)
{
    char *pages = mmap(NULL, count * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, count * PAGE, MADV_NOHUGEPAGE);
    return pages;
}

NOINLINE static void touch_pages(size_t count)
{
    char *pages = fresh_pages(count);
    for (size_t at = 0; at < count; at++)
        ((volatile char *)pages)[at * PAGE] = 1;
    munmap(pages, count * PAGE);
}

NOINLINE static void read_into_pages(size_t count)
{
    char *pages = fresh_pages(count);
    int file = open("/dev/zero", O_RDONLY);
    CHECK(read(file, pages, count * PAGE) == (ssize_t)(count * PAGE));
    close(file);
    munmap(pages, count * PAGE);
}

NOINLINE static void on_second_cpu(void)
{
#pragma omp parallel num_threads(1)
    truth("on_second_cpu", BURN_CPU(0.2));
}

NOINLINE static void on_first_cpu(void)
{
#pragma omp parallel num_threads(1)
    truth("on_first_cpu", BURN_CPU(0.3));
}

static void each_on_its_cpu(void)
{
    move_to(1);
    on_second_cpu();
    move_to(0);
    on_first_cpu();
}

// To an event that is confined to one CPU, this is what taking turns at a counter is like.
static double take_turns(size_t pages)
{
    double began = cpu_s();
    for (int turn = 0; turn < TURNS; turn++) {
        double turn_began = cpu_s();
        move_to(turn % 2);
        if (pages > 0)
            touch_pages(pages);
        BURN_CPU(turn_began + 1.5e-3 - cpu_s());
    }
    return cpu_s() - began;
}

NOINLINE static void with_faults(void)
{
#pragma omp parallel num_threads(1)
    truth("with_faults", take_turns(PAGES_A_TURN));
}

NOINLINE static void without_faults(void)
{
#pragma omp parallel num_threads(1)
    truth("without_faults", take_turns(0));
}

static void in_turns(void)
{
    with_faults();
    without_faults();
    truth("faults", PAGES);
}

NOINLINE static void faults_in_both_modes(void)
{
#pragma omp parallel num_threads(1)
    {
        touch_pages(1000);
        read_into_pages(3000);
    }
}

NOINLINE static void one_loop(void)
{
#pragma omp parallel num_threads(1)
    truth("one_loop", BURN_CPU(0.3));
}

NOINLINE static void faulting(void)
{
#pragma omp parallel num_threads(2)
    for (double began = cpu_s(); cpu_s() - began < 0.4;)
        touch_pages(4096);
}

NOINLINE static double briefly_reading(int file)
{
    static char buffer[1 << 20];
    double began = cpu_s();
#pragma omp parallel num_threads(1)
    for (int round = 0; round < 4; round++)
        CHECK(read(file, buffer, sizeof buffer) == sizeof buffer);
    return cpu_s() - began;
}

NOINLINE static void briefly_computing(long steps)
{
#pragma omp parallel num_threads(1)
    BURN_STEPS(steps);
}

static void in_the_kernel(void)
{
    int file = open("/dev/zero", O_RDONLY);
    double reading_s = 0;
    // Regions far shorter than a tick, and out of step with it.
    while (reading_s < 1) {
        reading_s += briefly_reading(file);
        briefly_computing(random() % 200000);
    }
    truth("briefly_reading", reading_s);
    faulting();
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    truth("kernel_s", (double)usage.ru_stime.tv_sec + 1e-6 * (double)usage.ru_stime.tv_usec);
}

SCENARIOS(SCENARIO(each_on_its_cpu), SCENARIO(in_turns), SCENARIO(faults_in_both_modes),
          SCENARIO(one_loop), SCENARIO(in_the_kernel))
