// The ledger laid out in time: its entries as parts that add up, and the snapshots that place them.
//
// Any range of time gets, of each part, the share of its facet's snapshots that lie there, or of
// its region's if the facet has none. That is how the ledger itself answers --from and --to.
#pragma once

#include "analysis/summary.h"

// One thread in one state at one site.
struct timeline_facet {
    int32_t thread; // A position in the summary's threads.
    row_id site;
    int32_t state;
};

struct timeline_part {
    int32_t facet, position;
    int32_t borrowed; // 1 if it is time of the region's but not of the thread's, as in nesting.
    double time_s, preempted_s, blocked_s, machine_wait_s;
    double useful_s;      // The part of `time_s` that is useful work.
    double gain_s;        // Its share of the region's.
    double count, held_s; // The entry's, shared out by time.
};

// Consecutive snapshots of one facet, in order of thread and time.
struct timeline_interval {
    int32_t facet, first, count;
    int32_t on_cpu, preempted; // Of SNAPSHOT_WHOLE.
};

struct timeline_site {
    int32_t region; // A position in the summary's regions; NO_ID in serial code.
    int32_t place;  // The same for one construct in every process.
    row_id scope;   // The site of its region, or the serial site.
    row_id outer;   // Of a nested region: the site of the region around it; else NO_ID.
    row_id run;
    // Of a region's own site: what it adds to the region's figures, and to the run's.
    double elapsed_s, instances, parallel_s;
};

struct timeline {
    VECTOR(struct timeline_facet) facets;
    VECTOR(struct timeline_part) parts;
    VECTOR(struct timeline_interval) intervals;
    VECTOR(struct timeline_site) sites; // By row id.
    int32_t *thread_positions;          // By row id; NO_ID if the filters left the thread out.
};

// The result borrows from the summary.
void timeline_init(struct timeline *timeline, struct summary *summary);
void timeline_deinit(struct timeline *timeline); // Suits SCOPED.
