#include "host/clock.h"

#include "host/system_file.h"

#include <string.h>

enum tick_source clock_choose_source(char name[static 32])
{
    system_file_read(name, 32, "/sys/devices/system/clocksource/clocksource0/current_clocksource");
    name[strcspn(name, "\n")] = '\0';
    return strcmp(name, ARCH_COUNTER_CLOCKSOURCE) == 0 ? TICKS_COUNTER : TICKS_MONOTONIC;
}

// Reads both clocks at nearly one instant. Any attempt may be interrupted, so the quickest counts.
static struct clock_pair read_pair(enum tick_source source)
{
    struct clock_pair best = {0};
    uint64_t tightest = UINT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t before = ticks_now(source);
        uint64_t nanoseconds = clock_nanoseconds(CLOCK_MONOTONIC);
        uint64_t width = ticks_now(source) - before;
        if (source == TICKS_MONOTONIC)
            return (struct clock_pair){nanoseconds, nanoseconds};
        if (width < tightest)
            best = (struct clock_pair){before + width / 2, nanoseconds};
        tightest = LESSER(tightest, width);
    }
    return best;
}

void run_clock_init(struct run_clock *clock)
{
    enum { CALIBRATION_NS = 100000 };
    char name[32];
    *clock = (struct run_clock){.source = clock_choose_source(name)};
    clock->first = read_pair(clock->source);
    while (clock_nanoseconds(CLOCK_MONOTONIC) - clock->first.nanoseconds < CALIBRATION_NS)
        continue;
    run_clock_read(clock);
}

void run_clock_share(struct run_clock *clock, struct stopwatch *stopwatch)
{
    // Every thread reads the stopwatch, so it is written rarely. The patience is well above the
    // 100 ms for which a cgroup's CPU quota may keep all its processes waiting.
    enum { STEP_NS = 2000000, PATIENCE_NS = 250000000 };
    if (stopwatch)
        *stopwatch = (struct stopwatch){.last_read = run_clock_now(clock),
                                        .step = (uint64_t)(STEP_NS * clock->ticks_per_ns),
                                        .patience = (uint64_t)(PATIENCE_NS * clock->ticks_per_ns)};
    clock->stopwatch = stopwatch;
}

uint64_t run_clock_now(struct run_clock *clock)
{
    struct stopwatch *stopwatch = clock->stopwatch;
    uint64_t now = stopwatch ? stopwatch_read(stopwatch, clock->source) : 0;
    uint64_t ticks = ticks_now(clock->source), latest = ticks - clock->suspended;
    // The program can overwrite the stopwatch, so a reading that is impossible is ignored.
    if (stopwatch && now <= latest && now + stopwatch->step >= clock->last) {
        clock->suspended = LESSER(stopwatch->suspended, ticks - now);
        return clock->last = GREATER(clock->last, now);
    }
    if (stopwatch)
        stopwatch->suspended = clock->suspended;
    return clock->last = latest;
}

struct clock_pair run_clock_read(struct run_clock *clock)
{
    struct clock_pair now = read_pair(clock->source);
    clock->ticks_per_ns = (double)(now.ticks - clock->first.ticks) /
                          (double)(now.nanoseconds - clock->first.nanoseconds);
    uint64_t ticks = run_clock_now(clock);
    return (struct clock_pair){ticks, clock->first.nanoseconds +
                                          run_clock_ns(clock, clock->first.ticks, ticks)};
}
