#include "base/probes.h"

#include "base/hash.h"

static uint64_t finest_stratum(const struct probe_grid *grid, uint64_t time)
{
    return time > grid->origin ? (time - grid->origin) / grid->period : 0;
}

unsigned probe_level(const struct probe_grid *grid, uint64_t time)
{
    uint64_t excess = finest_stratum(grid, time) / PROBES_MOST;
    return excess ? 64 - (unsigned)__builtin_clzll(excess) : 0;
}

static uint64_t jitter(unsigned level, uint64_t stratum)
{
    return hash_mix((stratum + 1) * 64 + level);
}

uint64_t probe_time(const struct probe_grid *grid, unsigned level, uint64_t stratum)
{
    for (; level > 0; level--)
        stratum = stratum * 2 + (jitter(level, stratum) & 1);
    return grid->origin + stratum * grid->period + jitter(0, stratum) % grid->period;
}

uint64_t probe_first_from(const struct probe_grid *grid, unsigned level, uint64_t time)
{
    uint64_t stratum = finest_stratum(grid, time) >> level;
    return probe_time(grid, level, stratum) >= time ? stratum : stratum + 1;
}
