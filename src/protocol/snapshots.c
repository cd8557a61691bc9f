#include "protocol/snapshots.h"

#include "base/hash.h"
#include "base/macros.h"

// Each snapshot costs every thread a record. So a young run, whose snapshots come fastest, keeps
// fewer: twice as many at each of the first levels, which therefore last four times as long.
enum { SNAPSHOTS_AT_FIRST = 1024, EARLY_LEVELS = 3 };
_Static_assert(SNAPSHOTS_AT_FIRST << EARLY_LEVELS == SNAPSHOTS_MOST, "the two limits must meet");

static uint64_t finest_stratum(const struct snapshot_grid *grid, uint64_t time)
{
    return time > grid->origin ? (time - grid->origin) / grid->period : 0;
}

static unsigned bit_length(uint64_t number)
{
    return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

unsigned snapshot_level(const struct snapshot_grid *grid, uint64_t time)
{
    uint64_t strata = finest_stratum(grid, time);
    unsigned early = (bit_length(strata / SNAPSHOTS_AT_FIRST) + 1) / 2;
    return GREATER(LESSER(early, EARLY_LEVELS), bit_length(strata / SNAPSHOTS_MOST));
}

static uint64_t jitter(unsigned level, uint64_t stratum)
{
    return hash_mix((stratum + 1) * 64 + level);
}

uint64_t snapshot_time(const struct snapshot_grid *grid, unsigned level, uint64_t stratum)
{
    for (; level > 0; level--)
        stratum = stratum * 2 + (jitter(level, stratum) & 1);
    return grid->origin + stratum * grid->period + jitter(0, stratum) % grid->period;
}

uint64_t snapshot_first_from(const struct snapshot_grid *grid, unsigned level, uint64_t time)
{
    uint64_t stratum = finest_stratum(grid, time) >> level;
    return snapshot_time(grid, level, stratum) >= time ? stratum : stratum + 1;
}

uint64_t snapshot_coarser(unsigned level, uint64_t stratum)
{
    uint64_t pair = stratum / 2;
    return pair + (stratum % 2 > (jitter(level + 1, pair) & 1));
}
