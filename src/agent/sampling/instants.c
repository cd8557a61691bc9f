#include "agent/sampling/instants.h"

#include "base/hash.h"
#include "base/macros.h"
#include "protocol/arena.h"

enum {
    // A second, less a little, so that the period is not round and no program keeps step with it.
    NEARLY_A_SECOND_NS = 987300000,
    FULL_RATE_S = 10,
    MOST_DOUBLINGS = 3,
    // Even a brief run needs some dozens of pairs. A longer one gets enough with fewer a second.
    EARLY_PAIRS_S = 2,
    EARLY_PAIR_ODDS = BEST_PAIR_ODDS,
    LATE_PAIR_ODDS = 8,
    FULL_PAIRS_PERIOD_NS = 3200000,
};

struct instants instants_at_age(uint32_t rate_hz, bool thins, uint64_t age_s)
{
    unsigned doublings = 0;
    while (thins && doublings < MOST_DOUBLINGS && age_s >= (uint64_t)FULL_RATE_S << doublings)
        doublings++;
    return (struct instants){.period = (uint64_t)(NEARLY_A_SECOND_NS / GREATER(rate_hz, 1))
                                       << doublings,
                             .doublings = doublings,
                             .pair_odds = age_s < EARLY_PAIRS_S ? EARLY_PAIR_ODDS : LATE_PAIR_ODDS};
}

static uint64_t instant_in(const struct instants *instants, uint64_t period_number)
{
    return period_number * instants->period + hash_mix(period_number) % (instants->period / 2);
}

uint64_t instants_first_after(const struct instants *instants, uint64_t time)
{
    uint64_t current = time / instants->period, instant = instant_in(instants, current);
    return instant > time ? instant : instant_in(instants, current + 1);
}

// Instants are at least half a period apart, which leaves a tenth for the signal and its handler.
uint64_t instants_next(const struct instants *instants, uint64_t now)
{
    return instants_first_after(instants, now + instants->period * 2 / 5);
}

uint64_t instants_number(const struct instants *instants, uint64_t time)
{
    return time / instants->period << instants->doublings;
}

// A rate above some 300 a second brings no more pairs than that one does.
uint32_t instants_pair_gap(const struct instants *instants, uint64_t time)
{
    uint64_t odds = instants->pair_odds * GREATER(FULL_PAIRS_PERIOD_NS / instants->period, 1);
    uint64_t random = hash_mix(~(time / instants->period));
    if (random % odds != 0)
        return 0;
    return SHORTEST_PAIR_GAP_NS + (random >> 32) % (LONGEST_PAIR_GAP_NS - SHORTEST_PAIR_GAP_NS);
}
