// Two threads that block briefly after each piece of work, and for longer after every so many.
// Arguments: the rounds, the microseconds of work, of a short and of a long block, and how many
// rounds there are for each long block.
#include "queued.h"
#include "truth.h"

#include <omp.h>
#include <unistd.h>

// Advances only while the calling thread is blocked.
static double blocked_s(void)
{
    return wall_s() - cpu_s() - queued_s();
}

NOINLINE static void short_block(int microseconds)
{
    if (usleep(microseconds) != 0)
        abort();
}

NOINLINE static void long_block(int microseconds)
{
    if (usleep(microseconds) != 0)
        exit(1);
}

int main(int count, char **arguments)
{
    if (count != 6)
        return 2;
    int rounds = atoi(arguments[1]), work_us = atoi(arguments[2]), short_us = atoi(arguments[3]);
    int long_us = atoi(arguments[4]), stride = atoi(arguments[5]);
    double short_s = 0, long_s = 0;
#pragma omp parallel num_threads(2) reduction(+ : short_s, long_s)
    for (int round = 0; round < rounds; round += stride) {
        double before = blocked_s();
        for (int step = 0; step < stride; step++) {
            BURN_WALL(work_us * 1e-6);
            short_block(short_us);
        }
        double between = blocked_s();
        long_block(long_us);
        short_s += between - before;
        long_s += blocked_s() - between;
    }
    truth("short_block", short_s);
    truth("long_block", long_s);
}
