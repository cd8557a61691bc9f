#include "record/watch/pace.h"

#include "base/hash.h"

enum {
    MS = 1000000,
    FIRST_LOOKS = 4 * MS,
    LIVELY_LOOKS = 6 * MS,
    QUIET_LOOKS = 40 * MS,
    RAREST_LOOKS = 250 * MS,
    // The longest gap between two looks, so that quiet rings need no waking of their own.
    RAREST_DRAINS = RAREST_LOOKS / 2 * 3,
    // After a block, looks are this part of the time since it began, which bounds the error of its
    // end and catches the next one.
    CALMING = 20,
    // Looking may take one part in so many of one CPU: after a block, otherwise, and when the
    // program has a thread running on every CPU.
    LIVELY_BUDGET = 50,
    QUIET_BUDGET = 600,
    CROWDED_BUDGET = 1500,
    // The last holds only once a gap, in which a sleep could hide, is this part of the run so far.
    SLIGHT_GAP = 75,
    // Lively looks come up to so many times as often while working threads are mostly blocked,
    MOST_HASTE = 6,
    // until so many blocks have been seen that the usual pace shares their time well enough.
    AMPLE_BLOCKS = 20000,
    // With the longest wait for a look, this keeps the spool under a second behind.
    REPORTS = 500 * MS,
    FIRST_REPORT = 20 * MS,
    CHURNING_THREADS = 64,
};

void pace_after_drain(struct poll_schedule *pace, uint64_t now, const struct watch_context *found)
{
    // Aim to find a ring a quarter full, and few ended threads waiting.
    double pressure =
        GREATER(found->fullest_ring * 4, (double)found->threads_ended / CHURNING_THREADS);
    double wait = pressure > 0 ? (double)(now - pace->last_drain) / pressure : RAREST_DRAINS;
    // A program's first moments say little about the rest.
    wait = LESSER(wait, (double)LESSER(FIRST_LOOKS + now, RAREST_DRAINS));
    pace->last_drain = now;
    pace->next_drain = now + (uint64_t)GREATER(wait, MS);
}

// A blocked thread leaves its CPU free, so only the looks that find none cost the program anything.
static uint64_t liveliest_period(const struct poll_schedule *pace)
{
    double least = GREATER(1.0 / MOST_HASTE, (double)pace->blocks_seen / AMPLE_BLOCKS);
    double part = LESSER(GREATER(1 - pace->asleep_share, least), 1);
    return (uint64_t)(part * (double)GREATER(pace->look_cost * LIVELY_BUDGET, LIVELY_LOOKS));
}

void pace_after_look(struct poll_schedule *pace, uint64_t now, uint64_t cost,
                     const struct watch_context *found)
{
    // One dear look, such as the first through a library, should not slow the next ones.
    cost = LESSER(cost, 2 * pace->look_cost + MS / 20);
    pace->look_cost = (3 * pace->look_cost + cost) / 4;
    pace->asleep_share += (found->work_asleep - pace->asleep_share) / 16;
    pace->blocks_seen += found->work_blocked;
    if (found->work_blocked)
        pace->last_block = now;
    uint64_t period = GREATER(pace->look_cost * QUIET_BUDGET, QUIET_LOOKS);
    if (found->spare_cpus <= 0)
        period = GREATER(period, LESSER(pace->look_cost * CROWDED_BUDGET, now / SLIGHT_GAP));
    if (pace->last_block)
        period =
            LESSER(period, GREATER(liveliest_period(pace), (now - pace->last_block) / CALMING));
    period = LESSER(period, LESSER(GREATER(now / 4, FIRST_LOOKS), RAREST_LOOKS));
    // Jitter keeps the looks out of step with a periodic program.
    pace->next_look = now + period / 2 + hash_mix(now) % period;
}

void pace_after_report(struct poll_schedule *pace, uint64_t now)
{
    pace->next_report = now + LESSER(GREATER(now, FIRST_REPORT), REPORTS);
}

uint64_t pace_next_waking(const struct poll_schedule *pace)
{
    return LESSER(pace->next_drain, pace->next_look);
}
