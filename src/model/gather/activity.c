#include "model/gather/activity.h"

#include <string.h>

// Filling in a pause invents use, which is worse than blurring it. So a pause counts this many
// times more.
enum { PAUSE_WEIGHT = 8 };

static double cost_of_joining(const struct activity_interval *pair)
{
    return (double)(pair[1].to - pair[0].from) + PAUSE_WEIGHT * (double)(pair[1].from - pair[0].to);
}

void activity_append(activity_intervals *intervals, struct activity_interval interval)
{
    VECTOR_PUSH(intervals, interval);
    if (intervals->count <= ACTIVITY_MOST_INTERVALS)
        return;
    struct activity_interval *best = intervals->items, *last = best + --intervals->count;
    for (struct activity_interval *pair = best; pair < last; pair++)
        if (cost_of_joining(pair) < cost_of_joining(best))
            best = pair;
    *best = (struct activity_interval){best[0].from, best[1].to, best[0].count + best[1].count};
    memmove(best + 1, best + 2, (size_t)(last - best - 1) * sizeof *best);
}

void activity_note(activity_intervals *intervals, const struct arena_site_counters *counters,
                   uint64_t quiet_until)
{
    uint64_t noted = 0, from = counters->first_used;
    VECTOR_EACH (interval, intervals) {
        noted += interval->count;
        from = GREATER(interval->to, quiet_until);
    }
    if (counters->count <= noted)
        return;
    // A call that is still under way, or was not timed, has not moved `last_used`.
    activity_append(intervals, (struct activity_interval){from, GREATER(counters->last_used, from),
                                                          counters->count - noted});
}
