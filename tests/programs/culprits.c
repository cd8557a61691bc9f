// Code that keeps other threads waiting, beside innocent code of the same weight.
// The argument chooses: serial, late, critical, lock, sleeper, ordered, doacross, napper or faults.
#include "truth.h"

#include <omp.h>
#include <string.h>
#include <sys/mman.h>

enum { ROUNDS = 5, PAGES = 4096, PAGE_BYTES = 4096 };
static const double STEP_S = 0.05;

// Ends together on all threads, even if one of them loses its CPU for a while.
static NOINLINE void innocent(double until_s)
{
    BURN_WALL(until_s - wall_s());
}

static NOINLINE double culprit(void)
{
    return BURN_WALL(STEP_S);
}

static NOINLINE double napper(void)
{
    return sleep_s(STEP_S);
}

static NOINLINE void toucher(void)
{
    volatile char *pages = mmap(NULL, (size_t)PAGES * PAGE_BYTES, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, (size_t)PAGES * PAGE_BYTES, MADV_NOHUGEPAGE);
    for (size_t page = 0; page < PAGES; page++)
        pages[page * PAGE_BYTES] = 1;
    munmap((void *)pages, (size_t)PAGES * PAGE_BYTES);
}

static omp_lock_t lock;
static double culprit_s, napper_s;

static void misbehave_in_team(const char *mode)
{
    if (strcmp(mode, "late") == 0 && omp_get_thread_num() == 1) {
        culprit_s += culprit();
    } else if (strcmp(mode, "critical") == 0) {
#pragma omp critical
        culprit_s += culprit(); // in critical
    } else if (strcmp(mode, "lock") == 0) {
        omp_set_lock(&lock);
        culprit_s += culprit();
        omp_unset_lock(&lock);
    } else if (strcmp(mode, "sleeper") == 0) {
#pragma omp critical
        napper_s += napper();
    } else if (strcmp(mode, "ordered") == 0) {
#pragma omp for ordered schedule(static, 1)
        for (int turn = 0; turn < 2; turn++) {
            double took_s = turn == 0 ? culprit() : 0;
#pragma omp ordered
            culprit_s += took_s;
        }
    } else if (strcmp(mode, "doacross") == 0) {
#pragma omp for ordered(1) schedule(static, 1)
        for (int turn = 0; turn < 2; turn++) {
#pragma omp ordered depend(sink : turn - 1)
            culprit_s += culprit();
#pragma omp ordered depend(source)
        }
    }
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    omp_init_lock(&lock);
    for (int round = 0; round < ROUNDS; round++) {
        double until_s = wall_s() + STEP_S / 2;
#pragma omp parallel
        {
            innocent(until_s);
            misbehave_in_team(mode);
        }
        if (strcmp(mode, "serial") == 0)
            culprit_s += culprit(); // alone
        if (strcmp(mode, "napper") == 0)
            napper_s += napper();
        if (strcmp(mode, "faults") == 0)
            toucher();
    }
    truth("culprit_s", culprit_s);
    truth("napper_s", napper_s);
    truth("faults", ROUNDS * PAGES);
    return 0;
}
