// The profile's exact totals as facts: one table, from which every figure is a sum.
//
// A fact is one measure's value at one combination of dimensions. The facts are complete, so that
// parts add up to wholes with no correction afterwards:
//
// - A thread's MEASURE_TIME sums to its lifetime.
// - A region's MEASURE_TIME sums to team size times elapsed. What belongs to the region but to no
//   thread's own time has no thread: nested regions, the time before a thread was created, and
//   whatever no thread booked.
// - A run's MEASURE_SERIAL and MEASURE_PARALLEL sum to the command's wall time. Serial time is
//   stated as all of that time, with a negative fact for each region.
//
// The ledger knows neither when its time passed nor in which code. Each fact therefore names a
// basis for both: something that snapshots or samples can place, and whose share in a range of time
// or under --focus stands for the fact's. shares.h and samples.h work out those shares.
#pragma once

#include "base/index.h"
#include "query/account.h"
#include "query/processes.h"

enum dimension {
    DIMENSION_PROCESS,
    DIMENSION_THREAD,
    DIMENSION_SITE,
    DIMENSION_STATE,
    DIMENSION_POSITION, // In the team.
    DIMENSION_NODE,     // Of the call tree. Only facts that were split by samples have one.
    DIMENSION_DURATION, // The class of the region's instance, likewise.
    DIMENSION_COUNT
};

// A dimension that does not apply is NO_ID.
struct fact {
    union {
        struct {
            row_id process, thread, site;
            int32_t state, position, node, duration;
        };
        int32_t at[DIMENSION_COUNT];
    };
    int32_t measure;                 // enum measure_kind, below ACCOUNT_MEASURE_COUNT.
    int32_t time_basis, stack_basis; // The second is NO_ID if no filter on stacks applies.
    int32_t part_basis;              // Of a part of work; else NO_ID. See basis_of_part.
    double value;
};

typedef VECTOR(struct fact) fact_list;

// One thread's time in one state at one site. Here the ledger, the snapshots and the samples meet.
struct entry {
    row_id thread, site;
    int32_t state;
    int32_t mix; // Among the facts' mixes; NO_ID unless it is work, and not all of it computing.
    double time_s, preempted_s, blocked_s, machine_wait_s;
};

// An entry's time by part of work.
struct work_mix {
    double time_s[WORK_PART_COUNT];
};

// A fixed interval of a run, over which a fact's value is spread evenly.
struct span {
    double from_s, to_s;
};

struct entry_ids {
    int32_t by_state[STATE_COUNT]; // One more than the entry's id, or 0 if there is none.
};

struct facts {
    const struct profile *profile;
    // Those that pass --rank, --thread, --region and --state, with their values for the whole run.
    fact_list rows;

    // These cover the whole profile, whatever the filter.
    VECTOR(struct entry) entries;
    VECTOR(struct work_mix) mixes;
    VECTOR(struct span) spans;
    int32_t *snapshot_entries; // By snapshot row.
    struct index threads_at_sites;
    VECTOR(struct entry_ids) entry_ids;
};

// The result borrows from the filter's profile.
void facts_init(struct facts *facts, const struct filter *filter,
                const struct processes *processes);
void facts_deinit(struct facts *facts); // Suits SCOPED.

// NO_ID if the thread was never in that state there.
int32_t facts_find_entry(const struct facts *facts, row_id thread, row_id site, int state);

// Bases are numbered in this order: entries (by their own ids), sites, regions and spans.

// The calls that all threads made at a site.
static inline int32_t basis_of_site(const struct facts *facts, row_id site)
{
    return (int32_t)facts->entries.count + site;
}

// All thread time in a region, with the regions nested in it, or in serial code.
static inline int32_t basis_of_region(const struct facts *facts, row_id region)
{
    return basis_of_site(facts, (row_id)facts->profile->sites.count) + region;
}

static inline int32_t basis_of_span(const struct facts *facts, size_t span)
{
    return basis_of_region(facts, (row_id)facts->profile->sites.count) + (int32_t)span;
}

static inline size_t basis_count(const struct facts *facts)
{
    return (size_t)basis_of_span(facts, facts->spans.count);
}

// The parts of an entry's work lie at different times and in different code. So a fact about a part
// has a third basis, numbered apart from the others: the samples of that part in that entry.
static inline int32_t basis_of_part(const struct entry *entry, enum work_part part)
{
    return entry->mix == NO_ID ? NO_ID : entry->mix * WORK_PART_COUNT + (int32_t)part;
}
