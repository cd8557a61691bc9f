#include "agent/sampling/weights.h"

#include "base/macros.h"

enum {
    HORIZON_PERIODS = 8, // A difference from the clock is spread over so many.
    GAP_TICKS = 3,       // So many in user mode without a signal mean that it was blocked.
};

void weigher_start(struct weigher *weigher, uint64_t cpu_now, struct cpu_times times)
{
    weigher->booked = cpu_now;
    weigher->task_clock_fired = false;
    weigher->seen = times;
    weigher->skipping = false;
}

void weigher_skip(struct weigher *weigher)
{
    weigher->skipping = true;
}

static uint64_t advance(uint64_t *seen, uint64_t now)
{
    uint64_t growth = now > *seen ? now - *seen : 0;
    *seen += growth;
    return growth;
}

// Ticks come faster than a low rate asks for.
static uint64_t thin_out(struct weigher *weigher, uint64_t user)
{
    weigher->unsampled_user += user;
    uint64_t due = weigher->unsampled_user / weigher->period * weigher->period;
    weigher->unsampled_user -= due;
    return due;
}

struct tick_findings weigher_on_tick(struct weigher *weigher, struct cpu_times times)
{
    struct tick_findings found = {advance(&weigher->seen.user_ticks, times.user_ticks),
                                  advance(&weigher->seen.kernel_ticks, times.kernel_ticks)};
    if (found.user > GAP_TICKS * weigher->tick) {
        weigher_skip(weigher);
        return (struct tick_findings){0};
    }
    if (!weigher->sees_kernel) {
        weigher->booked += found.kernel;
        found.kernel = 0;
    }
    // The task clock never fires on a thread that ends within its first period.
    if (weigher->has_task_clock)
        found.user = weigher->task_clock_fired ? 0 : found.user;
    else if (weigher->period > weigher->tick)
        found.user = thin_out(weigher, found.user);
    return found;
}

// Each firing stands for half a period on either side, and ticks have covered the first period.
uint64_t weigher_on_task_clock(struct weigher *weigher)
{
    bool first = !weigher->task_clock_fired;
    weigher->task_clock_fired = true;
    return first ? weigher->period / 2 : weigher->period;
}

static int64_t within(int64_t value, int64_t limit)
{
    return LESSER(GREATER(value, -limit), limit);
}

uint64_t weigher_book(struct weigher *weigher, uint64_t found, uint64_t cpu_now)
{
    int64_t longest = (int64_t)GREATER(weigher->period, weigher->tick);
    int64_t horizon = HORIZON_PERIODS * longest;
    int64_t recent = LESSER((int64_t)found, longest);
    // A sample stands in the middle of its last period.
    uint64_t due_from = cpu_now + (uint64_t)recent / 2 - found;
    int64_t owed = weigher->skipping ? 0 : within((int64_t)(due_from - weigher->booked), horizon);
    int64_t correction =
        within(owed / HORIZON_PERIODS * (recent / 1024) / (longest / 1024), recent / 4);
    weigher->skipping = false;
    weigher->booked = due_from + found + (uint64_t)(correction - owed);
    return found + (uint64_t)correction;
}
