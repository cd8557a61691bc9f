// A barrier of a region, with the work that each thread did before it and the wait that followed.
//
// segments.c finds the constructs that the barrier closes and gives each its work. barrier_waits.c
// then gives the wait to those that caused it. Both only move time between the sites of one thread,
// region and state, so no total of a thread or a region changes.
#pragma once

#include "model/rows/build.h"

// The work that one construct, or the region's own code, did before a barrier.
struct barrier_work {
    row_id site;
    double *ticks; // By position in the team.
    // The fraction of a thread's segments that samples could have placed wrongly; 0 if none did.
    double margin;
};

// The passes of teams of one size through one barrier.
struct barrier {
    row_id site; // The region's for its closing barrier.
    int32_t team_size;
    VECTOR(row_id) arrivals; // The counters that hold the wait, one for each thread and position.
    VECTOR(struct barrier_work) work;
};

// Where the work before the barrier goes that belongs to no construct.
static inline row_id barrier_own_site(const struct build *build, const struct barrier *barrier)
{
    const struct site_row *site = &build->profile->sites.items[barrier->site];
    return site->kind == SITE_BARRIER ? barrier->site : site->region;
}

void barrier_divide_wait(struct build *build, const struct barrier *barrier);
