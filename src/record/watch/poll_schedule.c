#include "record/watch/poll_schedule.h"

#include "base/hash.h"

enum {
    MS = 1000000,
    FIRST_POLLS = 4 * MS,
    LIVELY_POLLS = 6 * MS,
    QUIET_POLLS = 40 * MS,
    RAREST_POLLS = 250 * MS,
    // The longest gap between two polls, so that quiet rings need no waking of their own.
    RAREST_DRAINS = RAREST_POLLS / 2 * 3,
    // After a block, polls are this part of the time since it began, which bounds the error of its
    // end and catches the next one.
    GAP_DIVISOR = 20,
    // Looking may take one part in so many of one CPU: after a block, otherwise, and when the
    // program has a thread running on every CPU.
    LIVELY_BUDGET = 50,
    QUIET_BUDGET = 600,
    CROWDED_BUDGET = 1500,
    // The last holds only once a gap, in which a sleep could hide, is this part of the run so far.
    SLIGHT_GAP = 75,
    // Lively polls come up to so many times as often while working threads are mostly blocked,
    MOST_HASTE = 6,
    // until so many blocks have been seen that the usual rate shares their time well enough.
    AMPLE_BLOCKS = 20000,
    // With the longest wait for a poll, this keeps the spool under a second behind.
    REPORTS = 500 * MS,
    FIRST_REPORT = 20 * MS,
    CHURNING_THREADS = 64,
};

void poll_schedule_after_drain(struct poll_schedule *schedule, uint64_t now,
                               const struct watch_context *found)
{
    // Aim to find a ring a quarter full, and few ended threads waiting.
    double pressure =
        GREATER(found->fullest_ring * 4, (double)found->threads_ended / CHURNING_THREADS);
    double wait = pressure > 0 ? (double)(now - schedule->last_drain) / pressure : RAREST_DRAINS;
    // A program's first moments say little about the rest.
    wait = LESSER(wait, (double)LESSER(FIRST_POLLS + now, RAREST_DRAINS));
    schedule->last_drain = now;
    schedule->next_drain = now + (uint64_t)GREATER(wait, MS);
}

// A blocked thread leaves its CPU free, so only the polls that find none cost the program anything.
static uint64_t liveliest_period(const struct poll_schedule *schedule)
{
    double least = GREATER(1.0 / MOST_HASTE, (double)schedule->blocks_seen / AMPLE_BLOCKS);
    double part = LESSER(GREATER(1 - schedule->asleep_share, least), 1);
    return (uint64_t)(part * (double)GREATER(schedule->poll_cost * LIVELY_BUDGET, LIVELY_POLLS));
}

void poll_schedule_after_poll(struct poll_schedule *schedule, uint64_t now, uint64_t cost,
                              const struct watch_context *found)
{
    // One dear poll, such as the first through a library, should not slow the next ones.
    cost = LESSER(cost, 2 * schedule->poll_cost + MS / 20);
    schedule->poll_cost = (3 * schedule->poll_cost + cost) / 4;
    schedule->asleep_share += (found->work_asleep - schedule->asleep_share) / 16;
    schedule->blocks_seen += found->work_blocked;
    if (found->work_blocked)
        schedule->last_block = now;
    uint64_t period = GREATER(schedule->poll_cost * QUIET_BUDGET, QUIET_POLLS);
    if (found->spare_cpus <= 0)
        period = GREATER(period, LESSER(schedule->poll_cost * CROWDED_BUDGET, now / SLIGHT_GAP));
    if (schedule->last_block)
        period = LESSER(period, GREATER(liveliest_period(schedule),
                                        (now - schedule->last_block) / GAP_DIVISOR));
    period = LESSER(period, LESSER(GREATER(now / 4, FIRST_POLLS), RAREST_POLLS));
    // Jitter keeps the polls out of step with a periodic program.
    schedule->next_poll = now + period / 2 + hash_mix(now) % period;
}

void poll_schedule_after_report(struct poll_schedule *schedule, uint64_t now)
{
    schedule->next_report = now + LESSER(GREATER(now, FIRST_REPORT), REPORTS);
}

uint64_t poll_schedule_next_waking(const struct poll_schedule *schedule)
{
    return LESSER(schedule->next_drain, schedule->next_poll);
}
