// Samples as facts: what each weighs by one measure, at one node of the call tree. Every view of
// code, every rule and every export starts from these weights, which is why their totals agree.
//
// Thread time is the ledger's: each entry's exact time is shared out among the samples that fell
// into it, and what they cannot explain is a remainder. So the same time can be grouped by function
// or by region, and --focus narrows both alike. The page repeats `weights_narrow` in shares.js.
#pragma once

#include "query/call_tree.h"
#include "query/facts.h"

// MEASURE_CPU, _TIME, _BLOCKED, _IDLE_BLAME, _LOCK_BLAME or _EVENT.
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
    int32_t code_node;    // The same, without a "[kernel]" leaf.
    int32_t library_call; // The system function that was folded into the node, or NO_ID.
    row_id thread;
    row_id site;                     // NO_ID for a remainder that only its thread is known of.
    int32_t state;                   // Likewise.
    int32_t entry;                   // Among the facts' entries, by MEASURE_TIME; else NO_ID.
    bool in_focus;                   // Its stack passes --focus and --ignore.
    const struct sample_row *sample; // Has its labels. NULL for a remainder, such as "[unsampled]".
    struct amount amount;
};

// The innermost region or the serial site; NO_ID if it is not known.
static inline row_id weight_region(const struct profile *profile, const struct weight *weight)
{
    return weight->site == NO_ID ? NO_ID : profile->sites.items[weight->site].region;
}

struct weights {
    const struct call_tree *tree;
    struct measure measure;
    bool measured; // False if the profile cannot tell, as for blame without a ledger.
    VECTOR(struct weight) rows;
    struct amount whole; // The sum of the rows.
    double unfiltered;   // What it would be without filters.
    int hidden_threads;  // See query_code_weights.
};

// Weighs all samples of the run; the filter only sets `in_focus`. `facts` may be NULL unless the
// measure is MEASURE_TIME. With no `tree`, and then no filter on stacks, all nodes are NO_ID.
void weights_init(struct weights *weights, struct call_tree *tree, const struct filter *filter,
                  const struct facts *facts, struct measure measure);
void weights_deinit(struct weights *weights); // Suits SCOPED.

// Whether a weight passes --rank, --thread, --region and --state.
bool weight_passes(const struct filter *filter, const struct weight *weight);
// When a sample was taken, as closely as the profile knows.
struct span sample_span(const struct profile *profile, const struct sample_row *sample);

// The basis (facts.h) of the part of work that a weight of thread time shows; else NO_ID.
int32_t weight_part_basis(const struct facts *facts, const struct weight *weight);
// Gives, by that basis, how much more or less of a part passes the filters on time and stacks than
// of its whole entry. `weights` are of thread time, and not yet narrowed. The caller frees the
// result.
double *weights_part_factors(const struct weights *weights, const struct filter *filter,
                             const struct facts *facts);

// Keeps what passes the filter. For MEASURE_TIME, use the next function instead.
void weights_narrow(struct weights *weights, const struct filter *filter);
// Keeps the thread time that passes the filter. `time_shares` is by basis, or NULL without a range.
// Gives, by basis, the share of the time in the range that passes --focus and --ignore. The caller
// frees the result.
double *weights_narrow_time(struct weights *weights, const struct filter *filter,
                            const struct facts *facts, const struct processes *processes,
                            const double *time_shares);

// The share that the filters left out.
static inline double weights_filtered_away(const struct weights *weights)
{
    double share = 1 - weights->whole.value / weights->unfiltered;
    return share > 1e-9 ? share : 0;
}
