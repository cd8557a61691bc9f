// Pieces of work of a given size between the runtime's calls. Usage: tiny KIND STEPS SECONDS
//
// A piece is too brief to time itself. So the same pieces also run in a plain loop, in turns with
// the region, and that gives their true work.
#include "truth.h"

#include <omp.h>
#include <string.h>

enum { DEPTH = 11, PIECES = (2 << DEPTH) - 2 };

static long steps;

// Each piece goes on from the last one's result, so that the processor cannot overlap two of them.
NOINLINE static void piece(void)
{
    static _Thread_local unsigned long carried;
    unsigned long value = carried;
    for (long left = steps; left > 0; left--) {
        value = value * 6364136223846793005UL + 1;
        __asm__ volatile("" : "+r"(value));
    }
    carried = value;
}

NOINLINE static void chunks(void)
{
#pragma omp parallel for schedule(dynamic, 1)
    for (int at = 0; at < PIECES; at++)
        piece();
}

NOINLINE static void flood(void)
{
#pragma omp parallel
#pragma omp single
    for (int at = 0; at < PIECES; at++) {
#pragma omp task
        piece();
    }
}

NOINLINE static void descend(int depth)
{
    for (int side = 0; side < 2; side++) {
#pragma omp task
        {
            piece();
            if (depth > 1)
                descend(depth - 1);
        }
    }
#pragma omp taskwait
}

NOINLINE static void recursion(void)
{
#pragma omp parallel
#pragma omp single
    descend(DEPTH);
}

NOINLINE static void locks(void)
{
#pragma omp parallel
    {
        omp_lock_t own;
        omp_init_lock(&own);
        for (int at = omp_get_thread_num(), stride = omp_get_num_threads(); at < PIECES;
             at += stride) {
            omp_set_lock(&own);
            piece();
            omp_unset_lock(&own);
        }
        omp_destroy_lock(&own);
    }
}

int main(int count, char **arguments)
{
    if (count != 4)
        return 2;
    const char *kind = arguments[1];
    void (*region)(void) = strcmp(kind, "chunks") == 0  ? chunks
                           : strcmp(kind, "flood") == 0 ? flood
                           : strcmp(kind, "locks") == 0 ? locks
                                                        : recursion;
    steps = strtol(arguments[2], NULL, 10);
    double plain_s = 0, region_s = 0, pieces = 0;
    for (double wanted_s = strtod(arguments[3], NULL); region_s < wanted_s; pieces += PIECES) {
        double began = wall_s();
        for (int at = 0; at < PIECES; at++)
            piece();
        double between = wall_s();
        region();
        plain_s += between - began;
        region_s += wall_s() - between;
    }
    truth("work", plain_s);
    truth("elapsed", region_s);
    truth("pieces", pieces);
    return 0;
}
