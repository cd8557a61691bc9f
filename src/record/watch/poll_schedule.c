#include "record/watch/poll_schedule.h"

#include "base/hash.h"

enum {
    MS = 1000000,
    SHORTEST_PERIOD = 2 * MS,
    // With the longest sleep, this keeps the spool under a second behind.
    REPORT_PERIOD = 500 * MS,
    LONGEST_SLEEP = 375 * MS,
    ENDED_THREADS_FOR_A_DRAIN = 64,
};

// Polls may take one part in so many of one CPU. The lively budget holds for a while after a
// working thread was seen to block. Until enough blocks have been seen to compare their stacks, the
// eager one takes its place.
enum {
    QUIET_BUDGET = 800,
    LIVELY_BUDGET = 300,
    EAGER_BUDGET = 25,
    LIVELY_FOR = 1000 * MS,
    ENOUGH_BLOCKS = 1000,
};

// A young run may soon be over, so no period exceeds a quarter of its age, or its whole age where
// polls are dear.
static uint64_t limit_by_age(uint64_t period, uint64_t cost, uint64_t now)
{
    uint64_t longest = GREATER(now / 4, LESSER(now, cost * LIVELY_BUDGET));
    return GREATER(LESSER(period, longest), SHORTEST_PERIOD);
}

// A thread that has slept, or been in the kernel, may start to compute at any moment. Its samples
// then bring their registers, and some start a pair.
static double time_to_fill_half_a_ring(uint32_t rate_hz)
{
    double bytes = (1 + 1.0 / BEST_PAIR_ODDS) *
                   (2 * sizeof(struct arena_sample) + sizeof(struct arena_registers));
    return 1000.0 * MS * SAMPLE_RING_BYTES / 2 / (bytes * rate_hz);
}

void poll_schedule_after_drain(struct poll_schedule *schedule, uint64_t now,
                               const struct watch_context *found)
{
    // Aim to find a ring a quarter full, and few ended threads waiting.
    double pressure =
        GREATER(found->fullest_ring * 4, (double)found->threads_ended / ENDED_THREADS_FOR_A_DRAIN);
    double wait = pressure > 0 ? (double)(now - schedule->last_drain) / pressure : LONGEST_SLEEP;
    // A program's first moments say little about the rest.
    wait = LESSER(wait, (double)LESSER(2 * SHORTEST_PERIOD + now, LONGEST_SLEEP));
    wait = LESSER(wait, time_to_fill_half_a_ring(schedule->rate_hz));
    schedule->last_drain = now;
    schedule->next_drain = now + (uint64_t)GREATER(wait, MS);
}

void poll_schedule_after_poll(struct poll_schedule *schedule, uint64_t now, uint64_t cost,
                              const struct watch_context *found)
{
    // One dear poll, such as the first through a library, should not slow the next ones much.
    cost = LESSER(cost, 4 * schedule->poll_cost + MS / 5);
    schedule->poll_cost = (3 * schedule->poll_cost + cost) / 4;
    schedule->blocks_seen += found->new_blocks;
    if (found->new_blocks > 0)
        schedule->lively_until = now + LIVELY_FOR;
    uint64_t budget = now >= schedule->lively_until            ? QUIET_BUDGET
                      : schedule->blocks_seen >= ENOUGH_BLOCKS ? LIVELY_BUDGET
                                                               : EAGER_BUDGET;
    uint64_t period = limit_by_age(schedule->poll_cost * budget, schedule->poll_cost, now);
    // Jitter keeps the polls out of step with a periodic program.
    schedule->next_poll = now + period / 2 + hash_mix(now) % period;
}

void poll_schedule_after_report(struct poll_schedule *schedule, uint64_t now)
{
    schedule->next_report = now + LESSER(GREATER(now, 10 * SHORTEST_PERIOD), REPORT_PERIOD);
}

uint64_t poll_schedule_next_waking(const struct poll_schedule *schedule)
{
    return LESSER(schedule->next_drain, schedule->next_poll);
}
