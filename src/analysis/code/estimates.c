#include "analysis/code/estimates.h"

#include "analysis/code/blame.h"
#include "analysis/code/tally.h"
#include "protocol/arena.h"

#include <string.h>

static bool is_on_cpu(const struct sample_row *sample)
{
    return sample->kind == SAMPLE_USER || sample->kind == SAMPLE_KERNEL;
}

static bool applies(const struct profile *profile, struct measure measure,
                    const struct sample_row *sample)
{
    switch (measure.kind) {
    case MEASURE_CPU:
        return is_on_cpu(sample);
    case MEASURE_BLOCKED:
        return sample->kind == SAMPLE_BLOCKED;
    case MEASURE_EVENT:
        return sample->kind == SAMPLE_EVENT && sample->event != NO_ID &&
               strcmp(profile->events.items[sample->event].name,
                      profile->events.items[measure.event].name) == 0;
    default:
        return sample->kind != SAMPLE_EVENT;
    }
}

static double own_value(struct measure measure, const struct sample_row *sample)
{
    if (measure.kind == MEASURE_IDLE_BLAME)
        return sample->idle_blame_s;
    return measure.kind == MEASURE_LOCK_BLAME ? sample->lock_blame_s : sample->weight;
}

struct thread_activity {
    row_id thread, region;
    int32_t state;
};

static double add_at(struct tally *tally, const struct profile *profile, row_id thread, row_id site,
                     int32_t state, double seconds)
{
    struct thread_activity key = {thread, site == NO_ID ? NO_ID : profile->sites.items[site].region,
                                  state};
    return tally_add(tally, &key, sizeof key, seconds);
}

// A preempted thread takes no samples. It is stopped wherever it runs, so its samples in one region
// and state share the time that it was preempted there.
static void add_preempted_time(const struct profile *profile, double *values)
{
    SCOPED(free_pointer) bool *is_placed = memory_zeroed(profile->threads.count, sizeof *is_placed);
    SCOPED(tally_deinit) struct tally preempted = {0};
    SCOPED(tally_deinit) struct tally sampled = {0};
    VECTOR_EACH (row, &profile->off_cpu) {
        is_placed[row->thread] = true;
        add_at(&preempted, profile, row->thread, row->site, row->state, fmax(row->preempted_s, 0));
    }
    VECTOR_EACH (sample, &profile->samples)
        if (is_on_cpu(sample))
            add_at(&sampled, profile, sample->thread, sample->site, sample->state, sample->weight);
    VECTOR_EACH (sample, &profile->samples) {
        double *value = &values[sample - profile->samples.items];
        if (!is_on_cpu(sample) || *value == 0)
            continue;
        const struct thread_row *thread = &profile->threads.items[sample->thread];
        double ratio = thread->preempted_s / thread->cpu_s;
        if (is_placed[sample->thread])
            ratio = add_at(&preempted, profile, sample->thread, sample->site, sample->state, 0) /
                    add_at(&sampled, profile, sample->thread, sample->site, sample->state, 0);
        if (isfinite(ratio) && ratio > 0)
            *value *= 1 + ratio;
    }
}

// The recorder gives blocks that it missed to the next one that it sees, which may be elsewhere.
// The limit is all time off a CPU, since its split into blocked and preempted is less sure.
static void limit_blocked_time(const struct profile *profile, double *values)
{
    SCOPED(tally_deinit) struct tally booked = {0};
    SCOPED(tally_deinit) struct tally sampled = {0};
    VECTOR_EACH (row, &profile->off_cpu)
        add_at(&booked, profile, row->thread, row->site, row->state,
               row->blocked_s + row->preempted_s);
    VECTOR_EACH (sample, &profile->samples)
        if (sample->kind == SAMPLE_BLOCKED)
            add_at(&sampled, profile, sample->thread, sample->site, sample->state, sample->weight);
    VECTOR_EACH (sample, &profile->samples) {
        if (sample->kind != SAMPLE_BLOCKED)
            continue;
        double ratio = add_at(&booked, profile, sample->thread, sample->site, sample->state, 0) /
                       add_at(&sampled, profile, sample->thread, sample->site, sample->state, 0);
        if (ratio > 0 && ratio < 1)
            values[sample - profile->samples.items] *= ratio;
    }
}

static double kernel_figure(enum measure_kind kind, const struct thread_row *thread)
{
    double lifetime_s = thread->ended_s - thread->began_s;
    if (kind == MEASURE_BLOCKED)
        return lifetime_s - thread->cpu_s - thread->preempted_s;
    return kind == MEASURE_CPU ? thread->cpu_s : lifetime_s;
}

static void add_unsampled(struct estimates *estimates, const struct profile *profile,
                          enum measure_kind kind)
{
    SCOPED(free_pointer) double *sampled = memory_zeroed(profile->threads.count, sizeof *sampled);
    for (size_t id = 0; id < profile->samples.count; id++)
        sampled[profile->samples.items[id].thread] += estimates->values[id];
    for (size_t id = 0; id < profile->threads.count; id++) {
        double missing = kernel_figure(kind, &profile->threads.items[id]) - sampled[id];
        VECTOR_PUSH(&estimates->remainders, (struct remainder){id, LABEL_UNSAMPLED, missing});
    }
}

// Blocked stacks need access to the program from outside, which a machine may refuse.
static bool blocked_time_is_known(const struct profile *profile)
{
    VECTOR_EACH (sample, &profile->samples)
        if (sample->kind == SAMPLE_BLOCKED)
            return true;
    double blocked_s = 0, lifetime_s = 0;
    VECTOR_EACH (thread, &profile->threads) {
        blocked_s += kernel_figure(MEASURE_BLOCKED, thread);
        lifetime_s += kernel_figure(MEASURE_WALL, thread);
    }
    // So little may well fall between all samples.
    return blocked_s <= 0.05 * lifetime_s + 0.02;
}

void estimates_init(struct estimates *estimates, const struct profile *profile,
                    struct measure measure)
{
    *estimates = (struct estimates){.measured = true};
    estimates->values = memory_zeroed(profile->samples.count, sizeof *estimates->values);
    VECTOR_EACH (sample, &profile->samples) {
        double value = own_value(measure, sample);
        if (applies(profile, measure, sample) && isfinite(value) && value > 0)
            estimates->values[sample - profile->samples.items] = value;
    }
    if (measure.kind != MEASURE_CPU)
        limit_blocked_time(profile, estimates->values);
    if (measure.kind == MEASURE_WALL || measure_is_blame(measure))
        add_preempted_time(profile, estimates->values);
    if (measure_is_blame(measure))
        blame_fit_to_ledger(estimates, profile, measure.kind);
    else if (measure.kind != MEASURE_EVENT)
        add_unsampled(estimates, profile, measure.kind);
    if (measure.kind == MEASURE_BLOCKED)
        estimates->measured = blocked_time_is_known(profile);
}

void estimates_deinit(struct estimates *estimates)
{
    free(estimates->values);
    vector_deinit(&estimates->remainders);
}
