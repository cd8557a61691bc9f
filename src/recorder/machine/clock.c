#include "recorder/machine/clock.h"

#include "recorder/system_file.h"

#include <string.h>

enum tick_source clock_choose_source(char name[static 32])
{
    system_file_read(name, 32, "/sys/devices/system/clocksource/clocksource0/current_clocksource");
    name[strcspn(name, "\n")] = '\0';
    return strcmp(name, ARCH_COUNTER_CLOCKSOURCE) == 0 ? TICKS_COUNTER : TICKS_MONOTONIC;
}

// The tightest of a few tries, since any one may be interrupted.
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
    clock->source = clock_choose_source(name);
    clock->first = read_pair(clock->source);
    while (clock_nanoseconds(CLOCK_MONOTONIC) - clock->first.nanoseconds < CALIBRATION_NS)
        continue;
    run_clock_read(clock);
}

struct clock_pair run_clock_read(struct run_clock *clock)
{
    struct clock_pair now = read_pair(clock->source);
    clock->ticks_per_ns = (double)(now.ticks - clock->first.ticks) /
                          (double)(now.nanoseconds - clock->first.nanoseconds);
    return now;
}
