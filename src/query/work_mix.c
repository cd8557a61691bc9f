#include "query/work_mix.h"

#include "base/memory.h"
#include "protocol/arena.h"

// The weights of some samples by part, with those that were blocked apart from those on a CPU.
struct sampled_parts {
    struct work_mix running, blocked;
};

static double total_of(const struct work_mix *mix)
{
    double total_s = 0;
    for (int part = 0; part < WORK_PART_COUNT; part++)
        total_s += mix->time_s[part];
    return total_s;
}

static void divide(struct work_mix *mix, double time_s, const struct work_mix *own,
                   const struct work_mix *region, enum work_part if_unsampled)
{
    const struct work_mix *samples = total_of(own) > 0 ? own : region;
    double sampled_s = total_of(samples);
    if (!(sampled_s > 0)) {
        mix->time_s[if_unsampled] += time_s;
        return;
    }
    for (int part = 0; part < WORK_PART_COUNT; part++)
        mix->time_s[part] += time_s * (samples->time_s[part] / sampled_s);
}

static void add_sample(struct sampled_parts *sum, const struct sample_row *sample,
                       enum work_part part)
{
    (sample->kind == SAMPLE_BLOCKED ? &sum->blocked : &sum->running)->time_s[part] +=
        sample->weight;
}

void work_mixes_add(struct facts *facts, const int32_t *sample_entries)
{
    const struct profile *profile = facts->profile;
    const struct site_row *sites = profile->sites.items;
    SCOPED(free_pointer)
    struct sampled_parts *by_entry = memory_zeroed(facts->entries.count, sizeof *by_entry);
    SCOPED(free_pointer)
    struct sampled_parts *by_region = memory_zeroed(profile->sites.count, sizeof *by_region);
    VECTOR_EACH (sample, &profile->samples) {
        int32_t entry = sample_entries[sample - profile->samples.items];
        if (entry == NO_ID || !isfinite(sample->weight) || sample->weight <= 0)
            continue;
        enum work_part part = sample_work_part(profile, sample);
        add_sample(&by_entry[entry], sample, part);
        add_sample(&by_region[sites[sample->site].region], sample, part);
    }

    VECTOR_EACH (entry, &facts->entries) {
        entry->mix = NO_ID;
        if (entry->state != STATE_WORK || !(entry->time_s > 0))
            continue;
        const struct sampled_parts *own = &by_entry[entry - facts->entries.items],
                                   *region = &by_region[sites[entry->site].region];
        struct work_mix mix = {0};
        divide(&mix, entry->time_s - entry->blocked_s, &own->running, &region->running,
               PART_COMPUTING);
        divide(&mix, entry->blocked_s, &own->blocked, &region->blocked, PART_BLOCKED);
        if (total_of(&mix) > mix.time_s[PART_COMPUTING]) {
            entry->mix = (int32_t)facts->mixes.count;
            VECTOR_PUSH(&facts->mixes, mix);
        }
    }
}
