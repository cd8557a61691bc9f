// The clock of a run. It counts ticks of the processor's counter where the kernel trusts that
// counter, and nanoseconds elsewhere. All processes of a run read it through one shared stopwatch,
// which stands still while the run is suspended. The clock borrows that stopwatch.
#pragma once

#include "protocol/stopwatch.h"

struct clock_pair {
    uint64_t ticks, nanoseconds;
};

struct run_clock {
    enum tick_source source;
    struct clock_pair first;
    double ticks_per_ns;
    struct stopwatch *stopwatch; // NULL while no other process reads the clock.
    uint64_t last, suspended;    // As of the last reading.
};

// `name` receives the kernel's clock source.
enum tick_source clock_choose_source(char name[static 32]);
// Takes a tenth of a millisecond.
void run_clock_init(struct run_clock *clock);
// From now on the clock is read through `stopwatch`, which is in shared memory or is NULL.
void run_clock_share(struct run_clock *clock, struct stopwatch *stopwatch);
// In ticks. Like every time of a run, it leaves out suspensions.
uint64_t run_clock_now(struct run_clock *clock);
// Each reading refines `ticks_per_ns`.
struct clock_pair run_clock_read(struct run_clock *clock);

static inline uint64_t run_clock_ns(const struct run_clock *clock, uint64_t from, uint64_t to)
{
    // A thread may overwrite its own times with anything.
    double span = to > from ? (double)(to - from) / clock->ticks_per_ns : 0;
    return span < 0x1p60 ? (uint64_t)span : 0;
}
