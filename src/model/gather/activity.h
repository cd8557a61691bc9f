// Follows when each site's count grew, from the recorder's reports of the counters.
//
// The agent notes only when a thread first used a site and when it last left it. So use that
// follows a pause is dated from the report before it, or from the thread's first change of state
// after that report.
#pragma once

#include "base/vector.h"
#include "protocol/records.h"

enum { ACTIVITY_MOST_INTERVALS = 32 };

struct activity_interval {
    uint64_t from, to, count;
};

// In order of time, and not overlapping.
typedef VECTOR(struct activity_interval) activity_intervals;

// Appends an interval. If there are then too many, the two that lose least by it are joined.
void activity_append(activity_intervals *intervals, struct activity_interval interval);
// Takes in a new report of a thread's counters for a site. Unless it is the first with a count,
// the calls that are new in it came after `quiet_until`.
void activity_note(activity_intervals *intervals, const struct arena_site_counters *counters,
                   uint64_t quiet_until);
