// Spends CPU time in ways that are hard to sample, and prints how much went where.
#define _GNU_SOURCE
#include "scenarios.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

enum { PAGE = 4096 };

NOINLINE static double heavy(double seconds)
{
    return BURN_TICKS(seconds);
}

NOINLINE static double light(double seconds)
{
    return BURN_TICKS(seconds);
}

NOINLINE static double reads(double seconds)
{
    static __thread char buffer[1 << 16];
    double began = cpu_s();
    int file = open("/dev/zero", O_RDONLY);
    while (cpu_s() - began < seconds)
        for (int round = 0; round < 2000; round++)
            CHECK(read(file, buffer, sizeof buffer) == sizeof buffer);
    close(file);
    return cpu_s() - began;
}

NOINLINE static void touch_pages(size_t count)
{
    char *pages = mmap(NULL, count * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, count * PAGE, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < count; at++)
        ((volatile char *)pages)[at * PAGE] = 1;
    munmap(pages, count * PAGE);
}

NOINLINE static double faults(double seconds)
{
    double began = cpu_s();
    while (cpu_s() - began < seconds)
        for (int round = 0; round < 10; round++)
            touch_pages(128);
    return cpu_s() - began;
}

// Time in the kernel is sampled at ticks alone, and its error passes to the next function. These
// stretches are long enough to keep that near a quarter of a point.
NOINLINE static void shares(void)
{
    double computing = 0, lightly = 0, reading = 0, faulting = 0;
#pragma omp parallel num_threads(2) reduction(+ : computing, lightly, reading, faulting)
    for (int round = 0; round < 2; round++) {
        computing += heavy(0.246);
        reading += reads(0.162);
        lightly += light(0.078);
        faulting += faults(0.114);
    }
    truth("heavy", computing);
    truth("light", lightly);
    truth("reads", reading);
    truth("faults", faulting);
}

NOINLINE static void huge_frame(void)
{
    volatile char megabyte[1 << 20];
    megabyte[0] = 1;
    heavy(0.1 * megabyte[0]);
}

NOINLINE static void descend(int depth, double seconds)
{
    if (depth > 0)
        descend(depth - 1, seconds);
    else
        truth("heavy", heavy(seconds));
}

NOINLINE static int compare(const void *a, const void *b)
{
    BURN_STEPS(5e5);
    return *(const int *)a - *(const int *)b;
}

NOINLINE static void sorts(void)
{
    int values[32];
    for (int at = 0; at < 32; at++)
        values[at] = at * 13 % 32;
    qsort(values, 32, sizeof *values, compare);
}

NOINLINE static void hard_stacks(void)
{
#pragma omp parallel num_threads(2)
    {
        huge_frame();
        descend(600, 0.1);
        sorts();
    }
}

// Outlasts by far the sampler's rest after a long walk, whose time is lost at the end.
NOINLINE static void too_deep(void)
{
    descend(5000, 0.2);
}

// Does a fixed amount of work, which a handler that takes all the time would never let it finish.
NOINLINE static double works_at_depth(int depth)
{
    if (depth > 0)
        return works_at_depth(depth - 1);
    double began = cpu_s();
    BURN_STEPS(2e8);
    return cpu_s() - began;
}

static void very_deep(void)
{
    truth("shallow", works_at_depth(0));
    truth("deep", works_at_depth(30000));
}

// Gives the number of rounds, which take equally long. This clock needs no system call.
static inline __attribute__((always_inline)) long spin_while_in_quarter(int wanted)
{
    long rounds = 0;
    for (; ((long)(wall_s() * 1000) % 4 == 0) == wanted; rounds++)
        BURN_STEPS(2000);
    return rounds;
}

NOINLINE static long in_step(void)
{
    return spin_while_in_quarter(1);
}

NOINLINE static long out_of_step(void)
{
    return spin_while_in_quarter(0);
}

static void locked_to_clock(void)
{
    long inside = 0, outside = 0;
    while (inside + outside < 600000) {
        inside += in_step();
        outside += out_of_step();
    }
    truth("share", (double)inside / (double)(inside + outside));
}

NOINLINE static void *brief(void *total)
{
    *(double *)total += BURN_CPU(0.0005);
    return NULL;
}

static void short_threads(void)
{
    double total = 0;
    for (int count = 0; count < 1500; count++)
        join_thread(start_thread(brief, &total));
    truth("brief", total);
}

static int c11_thread(void *unused)
{
    (void)unused;
    busy();
    truth("c11_thread", cpu_s());
    return 7;
}

static void *posix_thread(void *unused)
{
    busy();
    truth("posix_thread", cpu_s());
    return unused;
}

static void plain_threads(void)
{
    thrd_t thread;
    int result;
    CHECK(thrd_create(&thread, c11_thread, NULL) == thrd_success);
    join_thread(start_thread(posix_thread, NULL));
    CHECK(thrd_join(thread, &result) == thrd_success && result == 7);
}

// Blocks the signals where no wrapper sees it.
static void hidden_half(void)
{
    unsigned long all = -1UL;
    double seen = 0;
    for (int round = 0; round < 3; round++) {
        seen += heavy(0.06);
        syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
        light(0.06);
        syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &all, NULL, sizeof all);
    }
    truth("heavy", seen);
}

NOINLINE static void many_faults(void)
{
#pragma omp parallel num_threads(2)
    touch_pages(6000);
}

NOINLINE static void few_faults(void)
{
#pragma omp parallel num_threads(2)
    touch_pages(1500);
}

static void page_faults(void)
{
    many_faults();
    truth("heavy", heavy(0.1));
    few_faults();
}

// The default rate is halved ten seconds into the run.
static void early_and_late(void)
{
    double began = wall_s();
    truth("heavy", heavy(1));
    usleep((useconds_t)((10 - (wall_s() - began)) * 1e6));
    truth("light", light(1));
}

static int high_descriptors(void)
{
    int count = 0;
    for (int file = 64; file < 4096; file++)
        count += fcntl(file, F_GETFD) >= 0;
    return count;
}

static void closes_descriptors(void)
{
    light(0.02);
    closefrom(3);
    truth("heavy", heavy(0.3));
    truth("kept", high_descriptors());
}

static void *works_and_counts(void *before)
{
    truth("heavy", heavy(0.3));
    truth("kept", high_descriptors() - *(int *)before);
    return NULL;
}

static void limits_descriptors(void)
{
    int before = high_descriptors();
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){128, 128}) == 0);
    join_thread(start_thread(works_and_counts, &before));
}

static void forks_from_team(void)
{
#pragma omp parallel num_threads(2)
    light(0.01);
    pid_t child = fork();
    if (child == 0)
        _exit(high_descriptors());
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    truth("parent", high_descriptors());
    truth("child", WEXITSTATUS(status));
}

SCENARIOS(SCENARIO(shares), SCENARIO(hard_stacks), SCENARIO(too_deep), SCENARIO(very_deep),
          SCENARIO(locked_to_clock), SCENARIO(short_threads), SCENARIO(plain_threads),
          SCENARIO(hidden_half), SCENARIO(page_faults), SCENARIO(early_and_late),
          SCENARIO(closes_descriptors), SCENARIO(limits_descriptors), SCENARIO(forks_from_team))
