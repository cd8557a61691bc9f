// The ledger by parallel region: elapsed time, potential gain, and what went on inside.
#pragma once

#include "analysis/ledger/durations.h"
#include "protocol/sites.h"
#include "query/places.h"
#include "query/query.h"

// A loop, barrier, lock or other construct inside a region. The region's own code and its closing
// barrier are the one of kind SITE_REGION. Counts are NAN where they were not measured.
struct construct {
    row_id site; // The first of those that share its kind and line.
    struct source_location place;
    enum site_kind kind;
    const char *label;
    enum schedule schedule;
    bool runtime_schedule; // The loop has `schedule(runtime)`.
    double chunk_size, iterations, chunks;
    double entries; // By all threads together.
    double gain_s;  // Its part of the region's.
    bool estimated;
    bool has_barrier; // Without one it may still have a wait, which it caused at a later barrier.
    struct account account;
};

// The part of a region that one of its callers opened.
struct region_caller {
    const struct caller *caller;
    int32_t key; // Among the query's callers.
    struct account account;
};

struct slow_instance {
    int32_t rank;
    double began_s, elapsed_s;
};

struct span_part {
    struct source_location place;
    bool is_task;         // Else it is the region's own code.
    double span_s, share; // The share is of the region's span.
};

// Across ranks, figures are means over all ranks, but durations count every rank's instances.
struct region {
    row_id site, process; // The first one's, if several processes ran it.
    bool many_processes;
    struct source_location place;
    const char *title; // Its name, with its level if it is nested.
    // By REGIONS_BY_CALLER, if the region has several: the row's caller, and how many there are.
    const struct caller *caller;
    int caller_count;
    int32_t level;
    int32_t team_size, smallest_team; // The largest and the smallest.
    bool estimated;
    double instances; // NAN by the sampled method.
    double elapsed_s, shortest_s, longest_s;
    double run_share; // Of the command's elapsed time; NAN for a nested region.
    double gain_s;
    double span_s, span_work_s, parallelism; // NAN unless the span was followed.
    double agent_cost_s;
    struct account account;

    double least_elapsed_s, most_elapsed_s; // Of any one rank.
    int32_t slowest_rank;

    // Filled by regions_add_details.
    VECTOR(struct construct) constructs;  // In order of the source; the region's own is last.
    VECTOR(struct region_caller) callers; // Longest first.
    VECTOR(struct account) positions;     // By position in the team.
    bool has_tasks;
    // Each construct has its own work and the wait that it caused. By the sampled method and in
    // format 1, work that calls no runtime is the region's, and each wait is at its barrier.
    bool is_divided;
    struct durations durations;
    struct duration_limits limits;
    struct duration_bucket classes[DURATION_CLASS_COUNT];
    VECTOR(struct slow_instance) slowest; // Longest first.
    VECTOR(struct span_part) span_parts;  // Longest first.
};

// In each case, the processes of one run that run the same code share a row. The last is across
// ranks too, but has a row for each caller of a region.
enum region_scope { REGIONS_BY_RANK, REGIONS_ACROSS_RANKS, REGIONS_BY_CALLER };

struct regions {
    VECTOR(struct region) rows; // Longest first.
    bool across_ranks;          // Rows join several ranks.
    double rank_weight;         // One over the number of ranks that they join.
    int32_t *row_of_site;       // The row of the region that a site is in, or NO_ID.
    struct account whole;       // Of the mean rank; it has only `run_time_s`.
};

// The result borrows from the query.
void regions_init(struct regions *regions, struct query *query, enum region_scope scope);
void regions_add_details(struct regions *regions, struct query *query,
                         struct duration_limits limits);
void regions_deinit(struct regions *regions); // Suits SCOPED.

// The region that a site is in; NULL for serial code and for what the filters left out.
struct region *regions_find(const struct regions *regions, row_id site);
// How much of the region's elapsed time one of its `positions` worked.
double region_work_share(const struct region *region, const struct account *position);
