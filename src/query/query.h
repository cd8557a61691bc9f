// A profile under a filter. Every view, rule and export, and the page, start here.
//
// A query gives two tables, both already narrowed by the filter: the facts (facts.h), which hold
// the exact totals and are summed by group.h, and the weights (samples.h), which place a measure in
// the call tree. Under --from, --to, --focus or --ignore the facts are scaled by the shares of
// their bases, and all figures become estimates.
//
// Each table is made when it is first asked for. The query owns them, and must not move after that.
#pragma once

#include "query/callers.h"
#include "query/group.h"
#include "query/samples.h"

struct query {
    const struct profile *profile;
    const struct filter *filter;
    struct processes processes;
    enum frame_mode
        frames; // Of the tree and the weights; at first the filter's. It may be changed.
    bool estimated;
    int rank_count; // The runs that pass the filter.
    bool *counted;  // By thread row: it passes the filter, and counts in efficiency and histograms.
    struct pool pool; // Also holds the strings of the analyses that are made from the query.

    // Private: use the functions below.
    struct call_tree *trees[FRAMES_ALL + 1];
    struct facts facts;
    fact_list narrowed;
    double *time_shares, *stack_shares, *part_factors;
    bool *sites_with_facts;
    int32_t *places;
    struct callers callers;
    VECTOR(struct weights *) weights;
};

// The query borrows the filter and its profile.
void query_init(struct query *query, const struct filter *filter);
void query_deinit(struct query *query); // Suits SCOPED, and accepts a zeroed query.

const fact_list *query_facts(struct query *query);
// The facts before a range or a filter on stacks has scaled them, with their bases.
const struct facts *query_whole_facts(struct query *query);
// By site row: whether any of those whole facts is about the site.
const bool *query_sites(struct query *query);
// The share of a region's time, or of a serial site's, that passes the filters on time and stacks.
double query_region_share(struct query *query, row_id region);
// The share of all thread time that the filter took away.
double query_filtered_share(struct query *query);

struct call_tree *query_tree(struct query *query);
const struct weights *query_weights(struct query *query, struct measure measure);
// The same for a measure that is no event.
const struct weights *query_weights_by(struct query *query, enum measure_kind kind);
// The weights for a view of code. A library's threads that sleep through the run, as MPI's do,
// would head every list of wall or blocked time, so they are left out unless --thread is given.
const struct weights *query_code_weights(struct query *query, struct measure measure);
bool query_hides_thread(const struct query *query, row_id thread, enum measure_kind kind);
// The weights by CPU time, for a caller that needs no nodes. This saves building the call tree.
const struct weights *query_cpu_samples(struct query *query);

// Whether the run has a lead process that passes the filter.
bool query_keeps_run(const struct query *query, const struct run_row *run);

static inline const struct process_role *query_role(const struct query *query, row_id process)
{
    return &query->processes.roles[process];
}

// The span of the run that the process is part of.
static inline const struct run_span *query_span_of(const struct query *query, row_id process)
{
    return &query->processes.runs[query->profile->processes.items[process].run];
}

// The rank of the process, or -1.
static inline int32_t query_rank_of(const struct query *query, row_id process)
{
    return query->profile->runs.items[query->profile->processes.items[process].run].rank;
}

// Maps for group.h, which belong to the query.
int32_t *query_new_map(struct query *query, size_t count); // Filled with NO_ID.
const int32_t *query_runs_of_processes(struct query *query);
// By thread row: 0 if the thread is counted, else NO_ID.
const int32_t *query_counted_threads(struct query *query);

// By site row: a number that one construct has in every region and process, and no other has.
const int32_t *query_places(struct query *query);

const struct callers *query_callers(struct query *query);

enum { IN_SERIAL_CODE, IN_A_REGION };
// By site row: one of those two.
const int32_t *query_serial_or_parallel(struct query *query);
