#include "analysis/loops/loop_samples.h"

#include "analysis/ledger/events.h"
#include "base/keyed.h"
#include "protocol/arena.h"

#include <math.h>
#include <strings.h>

// A region's counted events stand for a loop that has this share of the region's CPU time.
static const double DOMINANT_SHARE = 0.8;

// The ratio of two sampled events is mostly chance below this many samples of both together.
static const double LEAST_EVENT_SAMPLES = 50;

struct cycle_counts {
    double instructions, cycles;
};

struct loop_sums {
    double all_s, kept_s;           // With inner loops and calls.
    double part_s[WORK_PART_COUNT]; // Without inner loops.
    struct cycle_counts sampled;    // Likewise.
    double event_samples;           // That went into `sampled`.
    size_t visit;                   // Keeps recursion from counting a sample twice.
};

struct region_sums {
    double cpu_s;
    struct cycle_counts counted;
};

struct loop_candidates {
    VECTOR(row_id) loops;
};

struct matcher {
    const struct profile *profile;
    KEYED(struct loop_candidates) by_function; // The key is a region and a function.
    struct cycle_events sampled_events;
    struct loop_sums *loops;
    struct region_sums *regions; // By site row.
    VECTOR(row_id) around;       // The loops around the current sample, the innermost first.
    size_t visit;
};

static row_id region_of(const struct profile *profile, row_id site)
{
    return profile->sites.items[site].region;
}

static void add_loops_at(struct matcher *matcher, row_id region, const struct frame_row *frame)
{
    int32_t found = KEYED_FIND(&matcher->by_function, region, frame->function);
    if (found == INDEX_ABSENT)
        return;
    const struct loop_candidates *candidates = &matcher->by_function.items[found];
    // An inner loop has a later row than the one around it.
    for (size_t at = candidates->loops.count; at-- > 0;) {
        row_id id = candidates->loops.items[at];
        const struct loop_row *loop = &matcher->profile->loops.items[id];
        bool holds = loop->line == 0 || (loop->file == frame->file && frame->line >= loop->line &&
                                         frame->line <= GREATER(loop->line, loop->last_line));
        if (holds && matcher->loops[id].visit != matcher->visit) {
            matcher->loops[id].visit = matcher->visit;
            VECTOR_PUSH(&matcher->around, id);
        }
    }
}

static void find_loops_around(struct matcher *matcher, const struct sample_row *sample)
{
    const struct profile *profile = matcher->profile;
    matcher->around.count = 0;
    matcher->visit++;
    for (row_id stack = sample->stack; stack != NO_ID;
         stack = profile->stacks.items[stack].caller) {
        row_id frame = profile->locations.items[profile->stacks.items[stack].location].frame;
        for (; frame != NO_ID; frame = profile->frames.items[frame].inlined_into)
            add_loops_at(matcher, region_of(profile, sample->site), &profile->frames.items[frame]);
    }
}

// False for any other event.
static bool add_event(struct cycle_counts *counts, struct cycle_events events,
                      const struct event_row *event, double value)
{
    if (strcasecmp(event->name, events.instructions) == 0)
        counts->instructions += value;
    else if (strcasecmp(event->name, events.cycles) == 0)
        counts->cycles += value;
    else
        return false;
    return true;
}

static void add_sample(struct matcher *matcher, const struct sample_row *sample)
{
    const struct profile *profile = matcher->profile;
    bool is_time = sample->kind == SAMPLE_USER || sample->kind == SAMPLE_KERNEL;
    if (is_time)
        matcher->regions[region_of(profile, sample->site)].cpu_s += sample->weight;
    if (sample->state != STATE_WORK || sample->kind == SAMPLE_BLOCKED)
        return;
    find_loops_around(matcher, sample);
    if (!matcher->around.count)
        return;
    struct loop_sums *innermost = &matcher->loops[matcher->around.items[0]];
    if (!is_time) {
        if (add_event(&innermost->sampled, matcher->sampled_events,
                      &profile->events.items[sample->event], sample->weight))
            innermost->event_samples += (double)sample->count;
        return;
    }
    innermost->part_s[sample_work_part(profile, sample)] += sample->weight;
    VECTOR_EACH (id, &matcher->around)
        matcher->loops[*id].all_s += sample->weight;
}

static void add_kept_samples(struct matcher *matcher, struct query *query)
{
    const struct weights *weights = query_weights_by(query, MEASURE_CPU);
    VECTOR_EACH (weight, &weights->rows) {
        if (!weight->sample || weight->state != STATE_WORK)
            continue;
        find_loops_around(matcher, weight->sample);
        VECTOR_EACH (id, &matcher->around)
            matcher->loops[*id].kept_s += weight->amount.value;
    }
}

static double instructions_per_cycle(struct cycle_counts counts)
{
    return counts.instructions > 0 && counts.cycles > 0 ? counts.instructions / counts.cycles : NAN;
}

static struct loop_samples conclude(const struct matcher *matcher, const struct filter *filter,
                                    const struct loop_row *row)
{
    const struct loop_sums *sums = &matcher->loops[row - matcher->profile->loops.items];
    const struct region_sums *region = &matcher->regions[region_of(matcher->profile, row->site)];
    struct loop_samples samples = {.kept_share = 1, .instructions_per_cycle = NAN};
    if (sums->event_samples >= LEAST_EVENT_SAMPLES)
        samples.instructions_per_cycle = instructions_per_cycle(sums->sampled);
    if (filter->parts)
        samples.kept_share = sums->all_s > 0 ? fmin(sums->kept_s / sums->all_s, 1) : 0;
    double own_s = 0;
    for (int part = 0; part < WORK_PART_COUNT; part++)
        own_s += sums->part_s[part];
    for (int part = 0; part < WORK_PART_COUNT && own_s > 0; part++)
        samples.part_shares[part] = sums->part_s[part] / own_s;
    if (isnan(samples.instructions_per_cycle) && row->self_s >= DOMINANT_SHARE * region->cpu_s)
        samples.instructions_per_cycle = instructions_per_cycle(region->counted);
    return samples;
}

struct loop_samples *loop_samples_find(struct query *query)
{
    const struct profile *profile = query->profile;
    struct loop_samples *result = memory_zeroed(profile->loops.count, sizeof *result);
    if (!profile->loops.count)
        return result;
    SCOPED(free_pointer)
    struct loop_sums *loops = memory_zeroed(profile->loops.count, sizeof *loops);
    SCOPED(free_pointer)
    struct region_sums *regions = memory_zeroed(profile->sites.count, sizeof *regions);
    struct matcher matcher = {.profile = profile,
                              .sampled_events = cycle_events_find(profile, true),
                              .loops = loops,
                              .regions = regions};
    VECTOR_EACH (row, &profile->loops) {
        struct loop_candidates *candidates =
            KEYED_AT(&matcher.by_function, region_of(profile, row->site), row->function);
        VECTOR_PUSH(&candidates->loops, POSITION_IN(&profile->loops, row));
    }
    VECTOR_EACH (sample, &profile->samples)
        if (sample->site != NO_ID)
            add_sample(&matcher, sample);
    struct cycle_events counted_events = cycle_events_find(profile, false);
    VECTOR_EACH (count, &profile->event_counts)
        add_event(&regions[count->site].counted, counted_events,
                  &profile->events.items[count->event], (double)count->count);
    if (query->filter->parts)
        add_kept_samples(&matcher, query);
    VECTOR_EACH (row, &profile->loops)
        result[POSITION_IN(&profile->loops, row)] = conclude(&matcher, query->filter, row);
    VECTOR_EACH (candidates, &matcher.by_function)
        vector_deinit(&candidates->loops);
    KEYED_DEINIT(&matcher.by_function);
    vector_deinit(&matcher.around);
    return result;
}
