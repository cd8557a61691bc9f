#include "query/estimates.h"

#include "protocol/arena.h"
#include "query/blame.h"
#include "query/tally.h"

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
    struct thread_activity key = {thread, profile->sites.items[site].region, state};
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
        if (is_on_cpu(sample) && is_placed[sample->thread])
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

// The recorder gives blocks that it missed to the short ones that it sees, which may be elsewhere.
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
    double lifetime_s = thread_lifetime_s(thread);
    if (kind == MEASURE_BLOCKED)
        return lifetime_s - thread->cpu_s - thread->preempted_s;
    return kind == MEASURE_CPU ? thread->cpu_s : lifetime_s;
}

// `is_fitted`, which may be NULL, tells the threads whose remainders are there already.
static void add_unsampled(struct estimates *estimates, const struct profile *profile,
                          enum measure_kind kind, const bool *is_fitted)
{
    SCOPED(free_pointer) double *sampled = memory_zeroed(profile->threads.count, sizeof *sampled);
    for (size_t id = 0; id < profile->samples.count; id++)
        sampled[profile->samples.items[id].thread] += estimates->values[id];
    for (row_id id = 0; (size_t)id < profile->threads.count; id++) {
        double missing = kernel_figure(kind, &profile->threads.items[id]) - sampled[id];
        if (!is_fitted || !is_fitted[id])
            VECTOR_PUSH(&estimates->remainders,
                        (struct remainder){id, NO_ID, LABEL_UNSAMPLED, missing});
    }
}

// Shares out each entry's exact time among its samples. They grow only within their margin: if more
// time is left than that, something kept them from seeing it, such as a pause, and it may have been
// spent in other code. A thread without a ledger keeps its samples as they are.
static void fit_to_ledger(struct estimates *estimates, const struct facts *facts)
{
    const struct profile *profile = facts->profile;
    SCOPED(free_pointer) bool *has_ledger = memory_zeroed(profile->threads.count, sizeof(bool));
    VECTOR_EACH (entry, &facts->entries)
        has_ledger[entry->thread] |= entry->time_s > 0;

    SCOPED(free_pointer) struct amount *sums = memory_zeroed(facts->entries.count, sizeof *sums);
    estimates->entries = memory_zeroed(profile->samples.count, sizeof *estimates->entries);
    VECTOR_EACH (sample, &profile->samples) {
        size_t id = sample - profile->samples.items;
        double value = estimates->values[id];
        int32_t entry = estimates->entries[id] =
            has_ledger[sample->thread]
                ? facts_find_entry(facts, sample->thread, sample->site, sample->state)
                : NO_ID;
        if (entry != NO_ID)
            amount_add(&sums[entry], (struct amount){value, estimate_variance(sample, value), 0});
    }

    SCOPED(free_pointer) double *scales = memory_zeroed(facts->entries.count, sizeof *scales);
    VECTOR_EACH (entry, &facts->entries) {
        int32_t id = (int32_t)(entry - facts->entries.items);
        double explained_s =
            fmin(entry->time_s, sums[id].value + MARGIN_SIGMAS * sqrt(sums[id].variance));
        scales[id] = sums[id].value > 0 ? explained_s / sums[id].value : 0;
        // Outside `work`, the state says what the thread was doing even where no sample does.
        const char *label =
            entry->state == STATE_WORK ? LABEL_UNSAMPLED : thread_states[entry->state].frame_name;
        if (entry->time_s > 0)
            VECTOR_PUSH(&estimates->remainders,
                        (struct remainder){entry->thread, id, label, entry->time_s - explained_s});
    }
    for (size_t id = 0; id < profile->samples.count; id++)
        if (has_ledger[profile->samples.items[id].thread])
            estimates->values[id] *=
                estimates->entries[id] == NO_ID ? 0 : scales[estimates->entries[id]];
    add_unsampled(estimates, profile, MEASURE_TIME, has_ledger);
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
        lifetime_s += kernel_figure(MEASURE_TIME, thread);
    }
    // So little may well fall between all samples.
    return blocked_s <= 0.05 * lifetime_s + 0.02;
}

void estimates_init(struct estimates *estimates, const struct profile *profile,
                    const struct facts *facts, struct measure measure)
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
    if (measure.kind == MEASURE_TIME || measure_is_blame(measure))
        add_preempted_time(profile, estimates->values);
    if (measure_is_blame(measure))
        blame_fit_to_ledger(estimates, profile, measure.kind);
    else if (measure.kind == MEASURE_TIME)
        fit_to_ledger(estimates, facts);
    else if (measure.kind != MEASURE_EVENT)
        add_unsampled(estimates, profile, measure.kind, NULL);
    if (measure.kind == MEASURE_BLOCKED)
        estimates->measured = blocked_time_is_known(profile);
}

void estimates_deinit(struct estimates *estimates)
{
    free(estimates->values);
    free(estimates->entries);
    vector_deinit(&estimates->remainders);
}
