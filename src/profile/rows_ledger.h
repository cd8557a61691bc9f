// Rows that hold the ledger and the snapshots. Conventions are in profile.h.
#pragma once

#include "profile/rows_run.h"
#include "protocol/counters.h"
#include "protocol/states.h"

// One construct of one process at one nesting level. Each process has one SITE_SERIAL. A construct
// that is reached from several regions has a row in each. A region that is reached from several
// callers has a row for each, with its constructs under each.
struct site_row {
    row_id process;
    int32_t kind;  // enum site_kind of protocol/sites.h
    row_id region; // The region around it, its own id for a region, or the process's serial site.
    int32_t level; // 0 outside any region, 1 in an outermost one.
    const char *function;  // The source function around it.
    row_id file;           // May be NO_ID.
    int32_t line;          // The directive's; 0 if unknown.
    row_id location;       // The outlined function or the call; may be NO_ID.
    const char *label;     // The name of an MPI call or a device routine; else "".
    int32_t schedule;      // enum schedule
    int64_t chunk_size;    // 0 if unknown.
    bool runtime_schedule; // Those two are what `schedule(runtime)` came to.
    row_id context;        // Of a region: the stack of the calls that led to it; else NO_ID.
    // The first site that is the same construct but for its context, or its region's. NO_ID in that
    // first site itself.
    row_id same_as;
    bool estimated; // Its work or its wait is a share of a measured total.
    // Threads met at a barrier here. It is false even for a region if the region's work and waits
    // were not divided among its constructs, as by the sampled method.
    bool has_barrier;
};

// A thread's account for one site, at one position in a team of one size. A thread's `time_s` sums
// to its lifetime. A region's time is that of all rows whose site has that `region`, with
// `nested_s` as work and `absent_s` as creation; it sums to team size times elapsed.
struct ledger_row {
    row_id thread, site;
    int32_t position, team_size;
#define AS_MEMBER(id, name, ...) int64_t name;
    SITE_COUNTERS(AS_MEMBER) // `iterations` are the whole team's, in the row of position 0.
#undef AS_MEMBER
    double held_s;   // Of a lock.
    double nested_s; // Inside regions opened from here.
    double absent_s; // Of instances, before the thread began or after it exited.
    double time_s[STATE_COUNT];
    // The part of `absent_s` after its exit: not timed, but the region's remainder.
    double after_exit_s;
};

// The part of a ledger entry that was spent off a CPU; it sums to the thread's kernel figures.
struct off_cpu_row {
    row_id thread, site;
    int32_t state;
    double preempted_s, blocked_s;
};

// The instances of a region that one thread opened with one team size.
struct region_stats_row {
    row_id site, thread;
    row_id outer; // The region they were opened in, or the serial site.
    int32_t team_size;
    int64_t instances; // -1 by the sampled method.
    double elapsed_s;
    double share_s; // Top level only: elapsed, where k overlapping instances weigh 1/k each.
    double shortest_s, longest_s;
    double span_s, span_work_s; // NAN unless the span was followed.
};

// One bucket of a histogram: a region's instances, or the own work of a task construct's bodies.
struct duration_row {
    row_id site;
    double from_s, to_s;
    int64_t count;
    double total_s;
};

struct slow_instance_row {
    row_id site;
    double began_s, elapsed_s;
};

// How much of a region's span one construct makes up.
struct span_part_row {
    row_id region;
    row_id site; // A task construct, or the region itself for its own code.
    double span_s;
};

// By how much a site's count grew in an interval, for all threads together. Rows are in order of
// site and time, and a site's rows do not overlap. It was not used before, between or after them.
struct activity_row {
    row_id site;
    double from_s, to_s;
    int64_t count;
};

struct event_count_row {
    row_id event, thread;
    row_id site; // A region or the serial site.
    int64_t count;
};

// What one thread was doing at consecutive snapshot instants, in order of thread and snapshot.
// The snapshots at which a thread did not exist, or whose record was lost, are in no row.
struct snapshot_row {
    row_id thread;
    int32_t first, count;
    row_id site;
    row_id opener; // The thread that opened its innermost team (if idle, its last); may be NO_ID.
    uint8_t state;
    // Shares of the time around these snapshots, of SNAPSHOT_WHOLE; the rest was blocked.
    uint8_t on_cpu, preempted;
};

enum { SNAPSHOT_WHOLE = 200 };
