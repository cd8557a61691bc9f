#include "profile/loop_teams.h"

#include "protocol/sites.h"

static bool admits_one_thread(enum site_kind kind)
{
    return kind == SITE_SINGLE || kind == SITE_MASKED || kind == SITE_CRITICAL ||
           kind == SITE_ORDERED;
}

int32_t *loop_team_sizes(const struct profile *profile)
{
    // A region counts with the size at which it ran longest.
    SCOPED(free_pointer)
    struct region_stats_row *longest = memory_zeroed(profile->sites.count, sizeof *longest);
    VECTOR_EACH (stats, &profile->region_stats)
        if (stats->elapsed_s > longest[stats->site].elapsed_s)
            longest[stats->site] = *stats;
    int32_t *sizes = memory_zeroed(profile->sites.count, sizeof *sizes);
    VECTOR_EACH (site, &profile->sites) {
        const struct run_row *run =
            &profile->runs.items[profile->processes.items[site->process].run];
        int32_t size = admits_one_thread(site->kind) ? 1 : longest[site->region].team_size;
        sizes[site - profile->sites.items] = GREATER(LESSER(size, run->allowed_cpus), 1);
    }
    return sizes;
}
