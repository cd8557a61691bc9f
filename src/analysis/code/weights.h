// What each sample that passes the filters weighs, by one clock or blame. Every code view and
// export starts from these, which is why their totals agree.
#pragma once

#include "analysis/code/call_tree.h"

#include <math.h>

enum measure_kind {
    MEASURE_CPU,
    MEASURE_WALL, // On a CPU, preempted or blocked: it sums to the threads' lifetimes.
    MEASURE_BLOCKED,
    MEASURE_IDLE_BLAME,
    MEASURE_LOCK_BLAME,
    MEASURE_EVENT,
};

struct measure {
    enum measure_kind kind;
    row_id event; // With MEASURE_EVENT.
};

static inline bool measure_is_blame(struct measure measure)
{
    return measure.kind == MEASURE_IDLE_BLAME || measure.kind == MEASURE_LOCK_BLAME;
}

// Takes "cpu", "wall", "blocked", "idle-blame", "lock-blame" or a sampled event's name.
struct error *measure_from_name(const struct profile *profile, const char *name,
                                struct measure *ret);
const char *measure_name(const struct profile *profile, struct measure measure);
// Such as "CPU time".
const char *measure_title(const struct profile *profile, struct measure measure);

// A sum of samples.
struct amount {
    double value; // Seconds, or occurrences of an event.
    double variance;
    double samples;
};

static inline void amount_add(struct amount *sum, struct amount part)
{
    sum->value += part.value;
    sum->variance += part.variance;
    sum->samples += part.samples;
}

#define MARGIN_SIGMAS 1.96

// The 95% margin of a part's value, given that the whole is known.
double amount_margin(struct amount part, struct amount whole);

// A value as a share of the whole, and the 95% margin of a part's share.
double amount_share(double value, struct amount whole);
double amount_share_margin(struct amount part, struct amount whole);

struct weight {
    int32_t node;
    int32_t library_call; // As in sample_place.
    row_id thread;
    const struct sample_row *sample; // NULL for a remainder, such as "[unsampled]".
    struct amount amount;
};

// The innermost region or the serial site; NO_ID if it is not known.
static inline row_id weight_region(const struct profile *profile, const struct weight *weight)
{
    row_id site = weight->sample ? weight->sample->site : NO_ID;
    return site == NO_ID ? NO_ID : profile->sites.items[site].region;
}

struct weights {
    const struct call_tree *tree;
    struct measure measure;
    bool measured; // False if the profile cannot tell, as for blame without a ledger.
    VECTOR(struct weight) rows;
    struct amount whole; // The sum of the rows.
    double unfiltered;   // What it would be without filters.
};

void weights_init(struct weights *weights, struct call_tree *tree, const struct filter *filter,
                  struct measure measure);
// Far fewer rows, which do for totals: each sums samples of one stack, and names the first of them.
void weights_init_joined(struct weights *weights, struct call_tree *tree,
                         const struct filter *filter, struct measure measure);
void weights_deinit(struct weights *weights); // Suits SCOPED.

// The share that the filters left out.
static inline double weights_filtered_away(const struct weights *weights)
{
    double share = 1 - weights->whole.value / weights->unfiltered;
    return share > 1e-9 ? share : 0;
}
