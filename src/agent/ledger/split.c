#include "agent/ledger/split.h"

// The arithmetic is in fixed point, since the program may trap inexact floating point.
enum { FRACTION_BITS = 16 };

// Timing is never taken to be worth fewer samples than this, so that one sample cannot decide.
enum { LEAST_WORTH = 2 };

uint64_t split_share(uint64_t ticks, uint64_t part, uint64_t whole)
{
    uint64_t fraction = (LESSER(part, whole) << FRACTION_BITS) / whole;
    return (ticks >> FRACTION_BITS) * fraction +
           (ticks % (1U << FRACTION_BITS) * fraction >> FRACTION_BITS);
}

// A processor runs about this far ahead of an instruction that stalls, unless a clock is read.
enum { OVERLAP_NS = 100 };

// The number of samples that are as precise as timing. Timing errs by its own cost and the lost
// overlap for each call, so its share errs by that over the calls' spacing. The share that n
// samples give errs by up to 1/(2√n).
static uint64_t worth_of_timing(const struct split *split)
{
    uint64_t spacing = LESSER(split->ticks / GREATER(split->calls, 1), UINT32_MAX);
    uint64_t error = ledger_scale.drained_call + ledger_scale.microsecond * OVERLAP_NS / 1000 + 1;
    return GREATER(spacing * spacing / (4 * error * error), LEAST_WORTH);
}

uint64_t split_move(struct charge_target from, struct charge_target to, uint64_t ticks)
{
    uint64_t *source = &from.cell->shared.time[from.state];
    ticks = LESSER(ticks, *source);
    *source -= ticks;
    to.cell->shared.time[to.state] += ticks;
    return ticks;
}

void split_correct(const struct split *split, struct split_part *part, struct charge_target home,
                   struct charge_target target)
{
    if (split->samples.count == 0)
        return;
    uint64_t count = split->samples.count, worth = worth_of_timing(split);
    uint64_t sampled = split_share(split->ticks, part->weight, split->samples.weight);
    uint64_t estimate = split_share(sampled, count, count + worth) +
                        split_share(LESSER(part->timed, split->ticks), worth, count + worth);
    int64_t missing = (int64_t)(estimate - part->timed) - part->corrected;
    part->corrected += missing > 0 ? (int64_t)split_move(home, target, (uint64_t)missing)
                                   : -(int64_t)split_move(target, home, (uint64_t)-missing);
}
